"""An edit to each starter's `choose`.

In the game "slow" it prints "Thinking", and holds its thread for as long as its bank lasts.
In TypeScript it also prints two lines and throws, in the game "broken".
"""

from hanamikoji_cli.starters import STARTERS

# For each language, what to insert after which text.
INSERTIONS = {
    "python": {
        'offers even pairs."""': """
    if decision.game_id == "slow":
        import time
        print("Thinking", flush=True)
        time.sleep(decision.bank_left)""",
    },
    "go": {
        '"slices"': '; "time"',
        "func choose(decision *pb.Decision) *pb.Action {": """
            if decision.GameId == "slow" {
                println("Thinking")
                time.Sleep(time.Duration(decision.BankLeftMs) * time.Millisecond)
            }""",
    },
    "typescript": {
        "function choose(decision: Decision): Action {": """
            if (decision.gameId === "slow") {
                console.error("Thinking");
                for (const end = Date.now() + decision.bankLeftMs; Date.now() < end; );
            }
            if (decision.gameId === "broken") {
                console.log("First clue");
                console.log("Last clue");
                throw new Error("No idea");
            }""",
    },
    "rust": {
        "fn choose(decision: &Decision) -> Action {": """
            if decision.game_id == "slow" {
                eprintln!("Thinking");
                std::thread::sleep(std::time::Duration::from_millis(decision.bank_left_ms as u64));
            }""",
    },
    "java": {
        "Action choose(Decision decision) {": """
            if (decision.getGameId().equals("slow")) {
                System.err.println("Thinking");
                try {
                    Thread.sleep(decision.getBankLeftMs());
                } catch (InterruptedException ignored) {}
            }""",
    },
    "cpp": {
        "#include <cstdlib>": "\n#include <iostream>\n#include <thread>",
        "Action choose(const Decision& decision) {": """
            if (decision.game_id() == "slow") {
                std::cerr << "Thinking" << std::endl;
                std::this_thread::sleep_for(std::chrono::milliseconds(decision.bank_left_ms()));
            }""",
    },
}


def edit_choose(language, project):
    file = project / STARTERS[language].file_to_edit
    source = file.read_text("utf-8")
    for place, insertion in INSERTIONS[language].items():
        assert source.count(place) == 1, place
        source = source.replace(place, place + insertion)
    file.write_text(source, "utf-8")
