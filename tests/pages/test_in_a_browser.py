"""The pages in real Chromium. The fixture `tab` also checks for errors and stray requests."""

import re

from playwright.sync_api import expect

from hanamikoji.game.actions import ActionKind
from tests.cli.organiser import run
from tests.game.playing import record_of_rounds
from tests.pages.reading import BREAKOUT, MARKUP, game, report_of, review_of, saved
from tests.pages.timed_site import timed_site
from tests.pages.twins import twins


def single_page(tmp_path, record, *flags, name="game.html"):
    assert (
        run("game", "show", saved(tmp_path, [record]), "--html", tmp_path / name, *flags).code == 0
    )
    return (tmp_path / name).as_uri()


def follow_the_ladder_to_a_result(tab, organiser):
    tab.get_by_role("link", name="ada", exact=True).click()
    record = organiser.games("--bot", "ada")[-1]
    tab.get_by_role("link", name=record["id"], exact=True).click()
    said = tab.locator(".said")
    expect(said).to_contain_text("Round 1 is dealt")
    for played in record["rounds"]:
        for move in played["moves"]:
            tab.keyboard.press("ArrowRight")
            assert tab.locator(".moves [aria-current] span").text_content() == move
        tab.keyboard.press("ArrowRight")
        favors = tab.locator(".geisha").evaluate_all("all => all.map(each => each.dataset.favor)")
        assert "".join(favors) == played["favors"]
        tab.keyboard.press("ArrowRight")
    winner = record["players"][record["winner"]]
    expect(said).to_have_text(f"{winner} wins in round {len(record['rounds'])}.")


def test_a_report_is_read_from_disk(tab, organiser, tmp_path):
    organiser.hold("cup", ["ada", "bo"], "--games", 2)
    organiser.await_ladder(2)
    organiser.do("report", tmp_path / "site")
    tab.goto((tmp_path / "site").rename(tmp_path / "moved #1").joinpath("index.html").as_uri())
    follow_the_ladder_to_a_result(tab, organiser)


def test_the_live_site_shows_new_results_and_an_outage(tab, organiser):
    def after_a_poll(locator, text):
        """Both clocks are ours, so nobody waits for them."""
        site.now += 2
        tab.clock.fast_forward(2000)
        expect(locator).to_have_text(re.compile(text))

    tab.clock.install()
    with timed_site(organiser.address) as site:
        tab.goto(site.url)
        expect(tab.locator("main")).to_contain_text("No rated games")
        tab.evaluate("window.wasNotReloaded = true")
        organiser.hold("cup", ["ada", "bo"], "--games", 2)
        organiser.await_ladder(2)
        after_a_poll(tab.locator("main"), "ada")

        site.is_cut_off = True
        after_a_poll(tab.locator("#warning"), "The arena is not answering")
        expect(tab.locator("main")).to_contain_text("ada")
        site.is_cut_off = False
        after_a_poll(tab.locator("#warning"), "^$")
        assert tab.evaluate("window.wasNotReloaded")
        follow_the_ladder_to_a_result(tab, organiser)


def test_a_seats_replay_is_the_same_whatever_the_other_has_hidden(tab, tmp_path):
    every_position = """() => [...document.querySelectorAll(".moves a")].map(() => {
        const html = document.getElementById("replay").innerHTML;
        document.getElementById("next").click();
        return html;
    })"""
    for seat, kind in (0, ActionKind.TRADEOFF), (1, ActionKind.SECRET):
        as_seat, all_up = [], []
        for number, record in enumerate(twins(game(4), 1 - seat, kind)):
            url = single_page(tmp_path, record, name=f"{seat}-{number}.html")
            tab.goto(f"{url}#1.0/{seat}")
            expect(tab.locator(f".seat{1 - seat} .hand .back")).to_have_count(6 + seat)
            expect(tab.locator(f".seat{seat} .hand .card:not(.back)")).to_have_count(7 - seat)
            assert not re.search("gift|competition", tab.locator(".moves").text_content())
            as_seat.append(tab.evaluate(every_position))
            tab.get_by_role("button", name="All cards").click()
            all_up.append(tab.locator("#replay").inner_html())
        assert as_seat[0] == as_seat[1]
        assert all_up[0] != all_up[1]


def test_a_note_is_text_beside_its_move_and_not_in_the_opponents_view(tab, tmp_path):
    record = game(4)
    record["rounds"][0]["notes"] = {"1": f"{MARKUP}\n{BREAKOUT}"}
    url, printed = single_page(tmp_path, record), tab.locator(".printed")
    for place, is_shown in ("1.1", True), ("1.2", False), ("1.1/0", True), ("1.1/1", False):
        tab.goto(f"{url}#{place}")
        expect(printed).to_have_text(f"{MARKUP}\n{BREAKOUT}" if is_shown else "")
        expect(printed).to_be_visible(visible=is_shown)


def test_the_controls_the_links_and_a_review(tab, tmp_path):
    record = record_of_rounds(2)
    reviews = saved(tmp_path, [review_of(record, mistake_at=1)], "review.json")
    url = single_page(tmp_path, record, "--reviews", reviews)
    current, remark = tab.locator(".moves [aria-current]"), tab.locator("[data-text=remark]")
    tab.clock.install(time=0)
    tab.goto(f"{url}#2.5")
    tab.clock.pause_at(3600)
    expect(current).to_have_attribute("href", "#2.5")

    tab.locator("#scrub").fill("3")
    tab.keyboard.press("ArrowLeft")
    expect(current).to_have_attribute("href", "#1.2")
    tab.keyboard.press("Space")
    tab.clock.run_for(3200)
    tab.keyboard.press("Space")
    tab.clock.run_for(3200)
    expect(current).to_have_attribute("href", "#1.5")

    tab.locator(".chances .mistake").click()
    expect(remark).to_contain_text("A mistake: expert plays")
    tab.keyboard.type("vv")
    tab.clock.run_for(200)
    expect(tab).to_have_url(f"{url}#1.1/1")
    expect(remark).to_have_text("")
    expect(tab.locator(".chances .mistake")).to_be_hidden()
    tab.keyboard.press("End")
    expect(tab.locator(".said")).to_contain_text("wins in round 2")


def test_markup_stays_text_and_the_policy_stops_any_that_did_not(tab, tmp_path):
    record = game(1, [MARKUP, BREAKOUT], id=MARKUP, tournament=MARKUP, versions=["W" * 64, MARKUP])
    site = report_of(tmp_path, [record, game(2, ["W" * 40, "M" * 40], tournament="W" * 40)])
    tab.set_viewport_size({"width": 390, "height": 800})
    for path in sorted(site.rglob("*.html"), key=lambda path: "game_-img" in path.name):
        tab.goto(path.as_uri())
        assert tab.evaluate("[document.images.length, document.documentElement.scrollWidth]") == [
            0,
            390,
        ], path
    expect(tab.locator(".said")).to_have_text(f"Round 1 is dealt. {MARKUP} starts.")
    assert tab.errors == []

    with tab.expect_console_message():
        tab.evaluate("document.body.innerHTML = '<b onclick=\"window.ran = 1\">x</b>'")
        tab.locator("b").click()
    assert tab.evaluate("window.ran") is None
    assert "Content Security Policy" in tab.errors.pop()
