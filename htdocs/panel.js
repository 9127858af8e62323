// The control panel works without this script, which keeps pages up to date and copies text.

const BUSY_MS = 1000;
const IDLE_MS = 10000;
/** After this long without a key or a click, updates stop, so that the login can lapse. */
const UNATTENDED_MS = 3600000;

let attended = Date.now();
for (const name of ["keydown", "pointerdown"]) addEventListener(name, () => (attended = Date.now()));

/**
 * Gives a `data-live` element its new content, unless that would take a selection away.
 * @param {Element} old
 * @param {Element} fresh
 */
function update(old, fresh) {
  const selection = getSelection();
  if (old.isEqualNode(fresh) || (selection?.toString() && old.contains(selection.anchorNode))) return;
  const controls = "a, button, [tabindex]";
  const focused = [...old.querySelectorAll(controls)].findIndex((control) => control === document.activeElement);
  old.replaceWith(fresh);
  const control = fresh.querySelectorAll(controls)[focused];
  if (control instanceof HTMLElement) control.focus({ preventScroll: true });
}

/** @param {Response} reply */
async function pageOf(reply) {
  // The login has lapsed.
  if (reply.redirected) location.reload();
  return new DOMParser().parseFromString(await reply.text(), "text/html");
}

async function refresh() {
  // A page that answers a form names another address to ask.
  const address = document.querySelector("[data-live]")?.getAttribute("data-live") || location.href;
  const page = await pageOf(await fetch(address));
  for (const old of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(old.id);
    if (fresh) update(old, fresh);
  }
}

function keepFresh() {
  const wait = document.querySelector("[data-busy]") ? BUSY_MS : IDLE_MS;
  setTimeout(async () => {
    const isWatched = !document.hidden && Date.now() - attended < UNATTENDED_MS;
    // The panel may be restarting; the next turn will tell.
    if (isWatched && !document.querySelector("[data-live] :active")) await refresh().catch(() => {});
    keepFresh();
  }, wait);
}

if (document.querySelector("[data-live]")) keepFresh();

/**
 * Tests an address without leaving the form, which keeps a password that has been typed.
 * @param {HTMLFormElement} form
 */
async function test(form) {
  const body = new FormData(form);
  body.set("do", "test");
  body.delete("password");
  const page = await pageOf(await fetch(form.action, { method: "POST", body }));
  const answer = page.getElementById("tested") ?? page.querySelector("main p");
  document.getElementById("tested")?.replaceChildren(...(answer?.childNodes ?? []));
}

const tester = document.querySelector("button[value=test]");
if (tester instanceof HTMLButtonElement) {
  tester.addEventListener("click", (event) => {
    event.preventDefault();
    if (tester.form) test(tester.form);
  });
  document.getElementById("test_url")?.addEventListener("keydown", (event) => {
    if (event.key !== "Enter") return;
    event.preventDefault();
    tester.click();
  });
}

// A field's problem is about what it held before.
addEventListener("input", ({ target }) => {
  if (!(target instanceof Element) || !target.hasAttribute("aria-invalid")) return;
  target.parentElement?.querySelector(".problem")?.remove();
  for (const name of ["aria-invalid", "aria-describedby"]) target.removeAttribute(name);
});

// Else the whole file would be sent before it is refused.
addEventListener("change", ({ target }) => {
  if (!(target instanceof HTMLInputElement) || !target.dataset.maxBytes) return;
  const isTooLarge = (target.files?.[0]?.size ?? 0) > Number(target.dataset.maxBytes);
  target.setCustomValidity(isTooLarge ? "This file is too large." : "");
  target.reportValidity();
});

for (const button of document.querySelectorAll("button[data-copy]")) {
  button.toggleAttribute("hidden", !navigator.clipboard);
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(button.getAttribute("data-copy") ?? "");
    button.textContent = "Copied";
  });
}
