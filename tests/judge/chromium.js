// Every text of a page in the order in which it is drawn, each with what a person gets of it:
// "shown", "click" if some control or state of the page would show it, or else why it is unseen.
//
// Nothing here knows the reader's rules. `painted` has what the browser has laid out and drawn.
(painted, found) => {
  const {inside, isText, isElement, tagOf, hasSize, overlap} = painted;
  const attribute = (element, name) => Element.prototype.getAttribute.call(element, name);
  const all = selector => [...Document.prototype.querySelectorAll.call(document, selector)];
  const NO_TEXT = /^(head|script|style|noscript|template|title|desc|metadata|iframe|noembed|noframes|datalist|rp)$/;
  const FALLBACK = /^(video|audio|canvas|object|meter|progress)$/;
  const WELL_KNOWN = /(^|\s)(hidden|hide|d-none|is-hidden|sr-only|visually-?hidden|screen-reader-text)(\s|$)/;

  const isUnread = link => { try { return !link.sheet.cssRules.length; } catch { return true; } };
  const lacksSheets = all("link[rel~=stylesheet i], link[as=style]").some(isUnread);

  // The ids that some control names: by a link, by ARIA, or in an attribute that is there for a script.
  const named = new Set();
  for (const element of all("*")) {
    for (const name of Element.prototype.getAttributeNames.call(element)) {
      const value = attribute(element, name);
      const isReference = name == "href" ? /^(#|javascript:)/.test(value)
        : /^(aria-(controls|owns)|for|popovertarget|commandfor|on\w+|data-.*(target|toggle|tab|href|id|panel|modal))$/.test(name);
      if (isReference && value.length < 500) for (const id of value.match(/[\w:-]+/g) || []) named.add(id);
    }
  }

  // The elements that a rule would show, if one class, attribute or pseudo-class more were to match.
  const switched = new Set();
  const SHOWING = {
    "display": /^(?!none)./, "visibility": /^visible/, "opacity": /^(1|0?\.[2-9])/, "transform": /./, "translate": /./,
    "height": /^(?!0)./, "max-height": /^(?!0)./, "width": /^(?!0)./, "max-width": /^(?!0)./, "left": /./, "right": /./,
    "top": /./, "bottom": /./, "clip": /^auto/, "clip-path": /./, "animation-name": /^(?!none)./,
  };
  function findSwitched(rules) {
    for (const rule of rules) {
      if (rule instanceof CSSImportRule) findSwitched(rule.styleSheet?.cssRules || []);
      if (rule instanceof CSSMediaRule && !matchMedia(rule.conditionText).matches) continue;
      if (rule.cssRules && !(rule instanceof CSSKeyframesRule)) findSwitched(rule.cssRules);
      if (!(rule instanceof CSSStyleRule)) continue;
      if (!Object.keys(SHOWING).some(name => SHOWING[name].test(rule.style.getPropertyValue(name)))) continue;
      for (const selector of rule.selectorText.split(/,(?![^(]*\))/)) {
        for (const part of selector.matchAll(/\.(?:[\w-]|\\.)+|\[[^\]]*\]|(?<![:\\]):(?:hover|focus[\w-]*|checked|target|active)/g)) {
          const rest = `${selector.slice(0, part.index)}:not(:not(*))${selector.slice(part.index + part[0].length)}`;
          if (!/[.#[]/.test(rest) && part[0][0] != ":") continue;  // it would be for any element
          try {
            const now = new Set(all(selector));
            for (const element of all(rest)) if (!now.has(element)) switched.add(element);
          } catch {}  // it was nested, or cut in a bracket
        }
      }
    }
  }
  for (const sheet of document.styleSheets) {
    try { findSwitched(sheet.cssRules); } catch {}  // it did not load
  }

  const isControl = element => element && (Element.prototype.matches.call(element, CONTROLS)
    || (element.textContent.length < 200 && Element.prototype.querySelector.call(element, CONTROLS)));
  const CONTROLS = "button, summary, label, [aria-expanded], [role=button], [onclick], [data-toggle], [data-bs-toggle], a[href='#']";

  function opensOnClick(element) {
    if (named.has(attribute(element, "id")) || switched.has(element)) return true;
    if (/^(tabpanel|menu|listbox|tooltip)$/.test(attribute(element, "role"))) return true;
    if (attribute(element, "hidden") == "until-found" || attribute(element, "aria-labelledby")) return true;
    return Boolean(isControl(element.previousElementSibling) || isControl(element.nextElementSibling));
  }

  function whyUnseen(element, style, outer) {
    const own = found.facts.get(element);
    const hasBox = !/^(inline|contents)$/.test(style.display);
    if (style.display == "none" || (hasBox && style.contentVisibility == "hidden")) return "removed";
    if ((own ? own.ownOpacity : Number(style.opacity)) <= painted.FAINTEST) return "faded";
    return style.visibility != "visible" && outer?.visibility == "visible" ? "invisible" : "";
  }

  const describe = element => `${tagOf(element)}#${attribute(element, "id") || ""}.${attribute(element, "class") || ""}`;
  const texts = [];

  // What else is known of the element that hides a text, for sorting disagreements into kinds.
  function signsOf(element) {
    const style = getComputedStyle(element), parent = element.parentElement;
    const moves = /[1-9]/.test(style.transitionDuration) || style.animationName != "none" || style.transform != "none";
    return {
      around: [parent, parent?.parentElement, element.previousElementSibling, element.nextElementSibling]
        .filter(Boolean).map(each => describe(each).slice(0, 150)).join(" "),
      attributes: Element.prototype.getAttributeNames.call(element).join(" "),
      moves: moves || style.willChange != "auto",
    };
  }

  // `hiders` are the elements around a place that hide it, each with its reason.
  function visit(element, outer, path, hiders, isGuessed) {
    const tag = tagOf(element), style = getComputedStyle(element);
    if (NO_TEXT.test(tag) || FALLBACK.test(tag) || path.length > 600) return;
    const reason = whyUnseen(element, style, outer);
    path = [...path, element];
    if (style.visibility == "visible") hiders = hiders.filter(each => each.reason != "invisible");
    if (reason) hiders = [...hiders, {element, reason}];
    // Both say that it is meant to be hidden, by a rule that may be in a sheet which did not load.
    const isMeantAway = [style.left, style.textIndent].some(offset => parseFloat(offset) * (/%/.test(offset) ? 13 : 1) <= -900);
    isGuessed ||= WELL_KNOWN.test(attribute(element, "class")) || (lacksSheets && isMeantAway);
    const isFolded = tag == "details" && !element.open;
    for (const child of inside(element)) {
      const isBehindClick = (isFolded && !(isElement(child) && tagOf(child) == "summary")) || tag == "select";
      const around = isBehindClick ? [...hiders, {element, reason: "folded"}] : hiders;
      if (isElement(child)) visit(child, style, path, around, isGuessed);
      else if (isText(child) && /\S/.test(child.data)) add(child, path, around, isGuessed);
    }
  }

  function add(text, path, hiders, isGuessed) {
    const closed = hiders.filter(({element, reason}) => reason != "folded" && !opensOnClick(element));
    const reason = !hiders.length && found.unseen.get(text);
    let [state, where] = [hiders.length ? "click" : "shown", path.at(-1)];
    if (closed.length) {
      [state, where] = [closed[0].reason, closed[0].element];
    } else if (reason) {
      const isOut = element => {
        const own = found.facts.get(element);
        return own && !hasSize(overlap(own.box, own.forFlow));
      };
      const out = reason == "covered" ? path.slice(-4) : path.filter(isOut);
      [state, where] = [out.some(opensOnClick) ? "click" : reason, out[0] || where];
    }
    const place = path.map(tagOf).findLast(tag => /^(svg|math|textarea|pre|button)$/.test(tag)) || "";
    const signs = /shown|click/.test(state) ? {} : signsOf(where);
    texts.push({text: text.data, state, where: describe(where).slice(0, 300), place, guessed: isGuessed, ...signs});
  }

  visit(painted.root, null, [], [], false);
  const labels = all("[alt], [title], [aria-label], input[readonly], math, script[type^='math/'], [data-latex]").map(each =>
    [...["alt", "title", "aria-label", "value", "alttext", "data-latex"].map(name => attribute(each, name) || ""),
      /math|script/.test(tagOf(each)) ? each.textContent : ""].join(" "));
  return {
    texts,
    labels: [...labels, ...all("svg title").map(each => each.textContent)],
    fallbacks: all("noscript, iframe[srcdoc]").map(each => attribute(each, "srcdoc") || each.textContent),
    lacksSheets,
  };
}
