// Draws one position. It knows no rules: pictures/positions.py says what goes into each slot.
function drawBoard(slots) {
  const replay = document.getElementById("replay");
  const all = (selector) => replay.querySelectorAll(selector);

  function card(letter) {
    const kind = { "?": "back", "/": "or" }[letter] ?? letter.toUpperCase();
    const element = document.getElementById("cards").content.querySelector(`.${kind}`).cloneNode(true);
    element.classList.toggle("new", letter !== letter.toUpperCase());
    return element;
  }

  replay.dataset.mover = slots.mover;
  for (const slot of all("[data-text]")) slot.textContent = slots[slot.dataset.text] ?? "";
  for (const slot of all("[data-share]")) {
    slot.hidden = !slots[slot.dataset.share];
    slot.value = slots[slot.dataset.share] ?? 0;
  }
  for (const slot of all("[data-cards]")) {
    const { cards: name, only } = slot.dataset;
    const letters = [...(slots[name] ?? "")].filter((each) => !only || each.toUpperCase() === only);
    slot.replaceChildren(...letters.map(card));
  }
  all(".geisha").forEach((geisha, number) => (geisha.dataset.favor = slots.favors[number]));
}
