// Search as you type, for any page:
//
//   <script src="/search.cgi?asset=search-box.js" defer></script>
//
// It makes a combobox of the page's <input name="q">, or adds a search form where the tag stands.
// Attributes: data-input (a selector for another field), data-search (the address of the search
// page) and data-label, data-suggestions (texts to translate).
(() => {
  "use strict";

  /** @typedef {{text: string, match: boolean}} Part */
  /** @typedef {{link: string, url: string, title_parts: Part[], excerpt_parts: Part[]}} Result */
  /** @typedef {{url: string, title: string, text: string}} BestBet */
  /** @typedef {{completions: string[], best_bets: BestBet[], results: Result[]}} Answer */

  const PAUSE_MS = 80;
  const MAX_COMPLETIONS = 3;
  const MAX_RESULTS = 5;
  const MIN_WIDTH_PX = 360;
  const MARGIN_PX = 8;

  const STYLE = `
    .poisk-list { position: absolute; z-index: 1000; box-sizing: border-box; max-height: 70vh;
      overflow-y: auto; padding: .375rem; border: 1px solid #8885; border-radius: .75rem;
      background: var(--poisk-background, Canvas); color: var(--poisk-text, CanvasText);
      box-shadow: 0 .75rem 2rem #0003; font-size: 1rem; line-height: 1.4; text-align: start }
    .poisk-list .poisk-option { display: block; padding: .5rem .75rem; border-radius: .5rem;
      color: inherit; text-decoration: none; cursor: pointer }
    .poisk-list .poisk-option:hover, .poisk-option[aria-selected=true] { background: #8882 }
    .poisk-option[aria-selected=true] { outline: 2px solid var(--poisk-accent, Highlight); outline-offset: -2px }
    .poisk-option > * { display: block; overflow: hidden; text-overflow: ellipsis; white-space: nowrap }
    .poisk-title { color: var(--poisk-accent, LinkText); font-weight: 500 }
    .poisk-excerpt { font-size: .875em; opacity: .8 }
    .poisk-list mark { padding: 0; background: none; color: inherit; font-weight: 700 }
    .poisk-status { position: absolute; width: 1px; height: 1px; overflow: hidden; clip-path: inset(50%) }`;

  /**
   * @template {keyof HTMLElementTagNameMap} Name
   * @param {Name} name
   * @param {Record<string, string>} attributes
   * @param {...(Node | string)} children Strings become text, never markup.
   */
  function element(name, attributes, ...children) {
    const made = document.createElement(name);
    for (const [attribute, value] of Object.entries(attributes)) made.setAttribute(attribute, value);
    made.append(...children);
    return made;
  }

  /** @param {string} style @param {Part[]} parts */
  function line(style, parts) {
    const nodes = parts.map(({ text, match }) => (match ? element("mark", {}, text) : text));
    return element("span", { class: style, dir: "auto" }, ...nodes);
  }

  /** @param {string} text @returns {Part[]} */
  const plain = (text) => [{ text, match: false }];

  /** @param {string} address @param {Part[]} title @param {Part[]} excerpt */
  function pageOption(address, title, excerpt) {
    const link = element("a", { href: address }, line("poisk-title", title), line("poisk-excerpt", excerpt));
    if (!["http:", "https:", "ftp:", "file:"].includes(link.protocol)) link.removeAttribute("href");
    return link;
  }

  class SearchBox {
    timer = 0;
    /** Ends when its answer is no longer wanted. */
    request = new AbortController();
    /** @type {HTMLElement[]} */
    options = [];
    /** The option under the arrow keys; -1 is the field itself. */
    active = -1;

    /** @param {HTMLInputElement} input @param {URL} searchPage @param {string} id @param {string} label */
    constructor(input, searchPage, id, label) {
      this.input = input;
      this.searchPage = searchPage;
      this.label = label;
      this.list = element("div", { id, class: "poisk-list", role: "listbox", "aria-label": label, hidden: "" });
      this.status = element("div", { class: "poisk-status", role: "status" });
      (input.closest("label") ?? input).after(this.list, this.status);

      input.autocomplete = "off";
      input.setAttribute("role", "combobox");
      input.setAttribute("aria-autocomplete", "list");
      input.setAttribute("aria-controls", id);
      input.setAttribute("aria-expanded", "false");
      input.addEventListener("input", () => this.askSoon());
      input.addEventListener("keydown", (event) => this.onKey(event));
      input.addEventListener("blur", () => this.close());
      input.form?.addEventListener("submit", () => this.close());
      // The field keeps the focus, or the list would close before the click.
      this.list.addEventListener("mousedown", (event) => event.preventDefault());
      window.addEventListener("resize", () => this.place());
    }

    cancel() {
      clearTimeout(this.timer);
      this.request.abort();
    }

    close() {
      this.cancel();
      this.show([]);
    }

    askSoon() {
      this.cancel();
      this.activate(-1);
      if (this.input.value.trim() === "") this.show([]);
      else this.timer = setTimeout(() => this.ask(), PAUSE_MS);
    }

    /** The search page's address for a query, with the form's other fields. @param {string} query */
    addressFor(query) {
      const address = new URL(this.searchPage);
      for (const [name, value] of new FormData(this.input.form ?? undefined)) {
        if (typeof value === "string" && value !== "") address.searchParams.append(name, value);
      }
      // An address is always encoded as UTF-8, which a search page in another charset would misread.
      const isUtf8 = /^utf-?8$/i.test(this.input.form?.acceptCharset || document.characterSet);
      const reference = (/** @type {string} */ letter) => `&#${letter.codePointAt(0)};`;
      address.searchParams.set("q", isUtf8 ? query : query.replace(/\P{ASCII}/gu, reference));
      return address;
    }

    async ask() {
      const { signal } = (this.request = new AbortController());
      const address = this.addressFor(this.input.value);
      address.searchParams.set("format", "json");
      address.searchParams.set("complete", String(MAX_COMPLETIONS));
      address.searchParams.set("ps", String(MAX_RESULTS));
      // After a failure the list closes, and the form still works.
      const options = await fetch(address, { signal })
        .then((reply) => reply.json())
        .then((answer) => this.optionsFor(answer))
        .catch(() => []);
      if (!signal.aborted) this.show(options);
    }

    /** @param {Answer} answer */
    optionsFor({ completions, best_bets, results }) {
      const typed = this.input.value.trim().toLowerCase();
      const others = results.filter(({ url }) => !best_bets.some((bet) => bet.url === url));
      return [
        ...completions.filter((query) => query.toLowerCase() !== typed).map((query) => this.queryOption(query)),
        ...best_bets.map(({ url, title, text }) => pageOption(url, plain(title || url), plain(text))),
        ...others.map(({ link, url, title_parts, excerpt_parts }) =>
          pageOption(link, title_parts.length > 0 ? title_parts : plain(url), excerpt_parts),
        ),
      ];
    }

    /** @param {string} query */
    queryOption(query) {
      const typed = this.input.value.trimStart();
      const known = query.toLowerCase().startsWith(typed.toLowerCase()) ? typed.length : 0;
      const parts = [...plain(query.slice(0, known)), { text: query.slice(known), match: true }];
      return element("a", { href: this.addressFor(query).href }, line("poisk-query", parts));
    }

    /** @param {HTMLElement[]} options */
    show(options) {
      for (const [number, option] of options.entries()) {
        option.id = `${this.list.id}-${number}`;
        option.className = "poisk-option";
        option.tabIndex = -1;
        option.setAttribute("role", "option");
      }
      this.options = options;
      this.list.replaceChildren(...options);
      this.list.hidden = options.length === 0;
      this.input.setAttribute("aria-expanded", String(!this.list.hidden));
      this.status.textContent = this.list.hidden ? "" : `${this.label}: ${options.length}`;
      this.activate(-1);
      this.place();
    }

    /** Puts the list under the field and within the window, however the page is laid out. */
    place() {
      if (this.list.hidden) return;
      const field = this.input.getBoundingClientRect();
      const room = document.documentElement.clientWidth;
      const width = Math.min(Math.max(field.width, MIN_WIDTH_PX), room - 2 * MARGIN_PX);
      const wanted = getComputedStyle(this.input).direction === "rtl" ? field.right - width : field.left;
      const left = Math.max(MARGIN_PX, Math.min(wanted, room - width - MARGIN_PX));
      Object.assign(this.list.style, { width: `${width}px`, left: "0", top: "0" });
      const origin = this.list.getBoundingClientRect();
      this.list.style.left = `${left - origin.left}px`;
      this.list.style.top = `${field.bottom + MARGIN_PX - origin.top}px`;
    }

    /** @param {number} number */
    activate(number) {
      this.active = number;
      this.options.forEach((option, at) => option.setAttribute("aria-selected", String(at === number)));
      const option = this.options[number];
      if (option) this.input.setAttribute("aria-activedescendant", option.id);
      else this.input.removeAttribute("aria-activedescendant");
      option?.scrollIntoView({ block: "nearest" });
    }

    /** @param {KeyboardEvent} event */
    onKey(event) {
      if (event.isComposing) return;
      const places = this.options.length + 1;
      const chosen = this.options[this.active];
      if (event.key === "ArrowDown" && this.list.hidden) this.askSoon();
      else if (event.key === "ArrowDown") this.activate(((this.active + 2) % places) - 1);
      else if (event.key === "ArrowUp") this.activate(((this.active + places) % places) - 1);
      else if (event.key === "Enter" && chosen) chosen.click();
      else if (event.key === "Escape" && !this.list.hidden) this.close();
      else return;
      event.preventDefault();
    }
  }

  /** @param {HTMLScriptElement} script @param {HTMLFormElement | null} form */
  function searchPageFor(script, form) {
    const source = new URL(script.src);
    const sender = source.searchParams.has("asset") ? source.origin + source.pathname : undefined;
    const address = script.dataset.search ?? sender ?? form?.getAttribute("action");
    return address ? new URL(address, document.baseURI) : new URL(".", source);
  }

  /** @param {HTMLScriptElement} script */
  function addForm(script) {
    const label = script.dataset.label ?? "Search";
    const input = element("input", { type: "search", name: "q", placeholder: label, "aria-label": label });
    const form = element("form", { role: "search", action: searchPageFor(script, null).href }, input);
    if (document.body.contains(script)) script.before(form);
    else document.body.prepend(form);
    return input;
  }

  /** @param {HTMLScriptElement} script */
  function start(script) {
    // Unlike a style element, this is allowed under a strict Content-Security-Policy.
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(STYLE);
    document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];

    const found = document.querySelectorAll(script.dataset.input ?? "input[name=q]:not([type=hidden])");
    const inputs = [...found].filter((field) => field instanceof HTMLInputElement);
    for (const input of inputs.length > 0 ? inputs : [addForm(script)]) {
      if (input.getAttribute("role") === "combobox") continue;
      const id = `poisk-list-${document.querySelectorAll(".poisk-list").length}`;
      new SearchBox(input, searchPageFor(script, input.form), id, script.dataset.suggestions ?? "Suggestions");
    }
  }

  const script = document.currentScript;
  if (script instanceof HTMLScriptElement) {
    if (document.readyState === "loading") document.addEventListener("DOMContentLoaded", () => start(script));
    else start(script);
  }
})();
