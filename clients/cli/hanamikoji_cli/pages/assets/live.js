// Keeps a live page up to date: it fetches its own address again, and changes what differs.
(() => {
  const PAUSE_MS = 2000;
  const GIVE_UP_MS = 60000;
  const warning = () => document.getElementById("warning");

  // What has not changed is left alone, so it keeps its focus and its scrolling.
  function patch(old, fresh) {
    if (old.isEqualNode(fresh)) return;
    const isAlike = old.cloneNode().isEqualNode(fresh.cloneNode());
    if (isAlike && old.childNodes.length === fresh.childNodes.length) {
      [...old.childNodes].forEach((child, index) => patch(child, fresh.childNodes[index]));
    } else {
      old.replaceWith(fresh.cloneNode(true));
    }
  }

  async function update() {
    const options = { headers: { "x-poll": "1" }, signal: AbortSignal.timeout(GIVE_UP_MS) };
    const html = await (await fetch(location.href, options)).text();
    const fresh = new DOMParser().parseFromString(html, "text/html");
    if (!fresh.getElementById("warning")) throw new Error("a proxy has answered");
    if (!fresh.getElementById("live")) return location.reload(); // It needs no updates.
    document.title = fresh.title;
    patch(warning(), fresh.getElementById("warning"));
    // A board must not be redrawn under its reader.
    if (!document.getElementById("replay")) {
      patch(document.querySelector("main"), fresh.querySelector("main"));
    }
  }

  async function poll() {
    try {
      if (!document.hidden) await update();
    } catch {
      const line = document.createElement("p");
      line.textContent = "This site is not answering. What you see may be out of date.";
      warning().replaceChildren(line);
    }
    setTimeout(poll, PAUSE_MS);
  }

  setTimeout(poll, PAUSE_MS);
})();
