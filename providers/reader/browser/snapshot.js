// Writes a page out as the browser paints it. `painted` is what painted.js gives, and `found` is what that has found.
//
// What is unseen gets one plain style that says so, and the rest gets none that could be taken for hiding. So the
// reader only has to ask whether a click would show it. For that it gets the declarations that show something.
(painted, found, sheets) => {
  const {inside, isText, isElement, tagOf, hasSize, overlap} = painted;
  const readAttributes = Object.getOwnPropertyDescriptor(Element.prototype, "attributes").get;

  const VOID = /^(area|base|br|col|embed|hr|img|input|link|meta|param|source|track|wbr)$/;
  const UNDRAWN = /^(style|noscript|template|noembed|noframes)$/;
  const UNSTYLED = /^(head|title|meta|link|base|script)$/;
  const BLOCK = /<(address|article|aside|blockquote|div|dl|fieldset|form|h[1-6]|hr|li|ol|p|pre|section|table|ul)[ >]/;
  const OUTSIDE = "position:absolute;left:-99999px", CLIPPED = "clip-path:inset(50%)";
  const COLLAPSED = "display:block;height:0;overflow:hidden;contain:paint";
  const FOR_TEXT = {
    shrunk: "font-size:0", blends: "-webkit-text-fill-color:transparent", covered: "opacity:0", outside: OUTSIDE,
  };
  const INHERITED = ["font-size", "color", "text-indent", "text-shadow"];
  const USUAL = {
    "position": "static", "left": "auto", "top": "auto", "clip": "auto", "clip-path": "none", "transform": "none",
    "background-color": "rgba(0, 0, 0, 0)", "background-image": "none", "background-clip": "border-box",
  };
  const escaped = text => text.replace(/[&<>"]/g, sign => `&#${sign.charCodeAt(0)};`);

  // For each element, the one reason for which all of its texts are unseen. It is "" if they are not, or differ.
  const shared = new Map();
  function reasonFor(node, depth) {
    if (isText(node)) return /\S/.test(node.data) ? found.unseen.get(node) || "" : undefined;
    if (!isElement(node) || !found.facts.has(node) || depth > 600) return undefined;
    const reasons = new Set([...inside(node)].map(child => reasonFor(child, depth + 1)));
    reasons.delete(undefined);
    shared.set(node, reasons.size > 1 ? (reasons.has("") ? "" : "outside") : [...reasons][0]);
    return shared.get(node);
  }

  // The style for an element that is unseen as a whole. The evidence of a click is looked for at that element.
  function hidingOf(element, tag) {
    const own = found.facts.get(element), reason = shared.get(element);
    if (!own || reason === "" || /^(html|body)$/.test(tag) || own.style.display == "contents") return "";
    if (reason == "blends") return [...inside(element)].some(isElement) ? "" : FOR_TEXT.blends;
    if (reason == "covered") return FOR_TEXT.covered;
    if (own.moves || hasSize(overlap(own.box, own.forFlow))) return "";
    if (!reason && !(tag == "iframe" || (tag == "img" && element.naturalWidth))) return "";
    const isPlaced = /absolute|fixed/.test(own.style.position);
    if ((isPlaced && own.style.clip != "auto") || own.style.clipPath != "none") return CLIPPED;
    if (hasSize(own.box)) return OUTSIDE;
    return isPlaced && own.box.width && own.box.height ? CLIPPED : COLLAPSED;
  }

  function styleOf(element, tag, style, outer, given, hiding) {
    const value = name => style.getPropertyValue(name);
    const declared = [], add = name => declared.push(`${name}:${value(name)}`);
    if (!value("display")) return "display:none";  // a closed shadow tree has no place for it
    // The reader has defaults for these, which the computed style must override.
    const assumed = /hid|none|sr-only|reader/.test(given.get("class")) || given.has("hidden") || given.has("popover");
    if (value("display") == "none" || assumed || tag == "dialog") add("display");
    if (assumed) declared.push("clip:auto");
    const isSkipped = value("content-visibility") == "hidden" && given.get("hidden") != "until-found";
    if (isSkipped) ["content-visibility", "display"].forEach(add);
    const changesVisibility = value("visibility") != (outer ? outer.visibility : "visible");
    if (changesVisibility) add("visibility");
    const isFaded = (found.facts.get(element)?.ownOpacity ?? Number(value("opacity"))) <= painted.FAINTEST;
    if (isFaded) declared.push("opacity:0");
    if (isFaded || changesVisibility || hiding) {  // these are signs that it is about to be shown
      if (/[1-9]/.test(value("transition-duration"))) add("transition-property");
      if (value("will-change") != "auto") add("will-change");
      if (isFaded && value("transform") != "none") ["transform", "display"].forEach(add);
    }
    return [...declared, hiding].filter(Boolean).join(";");
  }

  // What is folded away is not painted until a click. So there the reader gets the computed styles, and judges those.
  function stylesOfFolded(style, outer) {
    const value = name => style.getPropertyValue(name).replace(/url\("(\\.|[^"\\])*"\)/g, "url()");
    const inherited = INHERITED.filter(name => !outer || value(name) != outer.getPropertyValue(name));
    const own = Object.keys(USUAL).filter(name => value(name) != USUAL[name]);
    if (style.webkitTextFillColor != style.color) own.push("-webkit-text-fill-color");
    if (style.overflow != "visible") own.push("display", "overflow-x", "overflow-y", "height", "max-height", "width");
    return [...inherited, ...own].map(name => `${name}:${value(name)}`);
  }

  // At the top of what is folded away, the reader also needs to know what lies behind it.
  function backgroundOf(node) {
    const around = found.facts.get(node) || found.facts.get(node.assignedSlot || node.parentElement);
    if (!around) return ["background-image:url()"];
    const colour = `background-color:rgb(${around.background.slice(0, 3).map(channel => 255 * channel)})`;
    return around.hasPattern || around.mayLackPicture ? [colour, "background-image:url()"] : [colour];
  }

  // `isFolded` says that it is inside something that is not painted, or that has been given a style that hides it.
  function written(node, outer, isFolded, depth) {
    if (isText(node)) {
      const reason = !isFolded && found.unseen.get(node);
      return reason ? `<span style="${FOR_TEXT[reason]}">${escaped(node.data)}</span>` : escaped(node.data);
    }
    if (!isElement(node) || depth > 600) return "";
    let tag = tagOf(node).toLowerCase();
    const given = new Map([...readAttributes.call(node)].map(each => [each.name.toLowerCase(), each.value]));
    if (UNDRAWN.test(tag)) return "";
    if (tag == "link" && (/stylesheet/i.test(given.get("rel")) || given.get("as") == "style")) return "";
    // A query is sent in the page's encoding, which the HTML that is written here no longer has.
    if (tag == "a" && /\?.*[^\0-\x7f]/s.test(given.get("href")) && node.search) given.set("href", node.href);
    const style = getComputedStyle(node), hiding = isFolded ? "" : hidingOf(node, tag);
    const startsFold = !isFolded && (Boolean(hiding) || !found.facts.has(node));
    if (!UNSTYLED.test(tag)) {
      const kept = (given.get("style") || "").match(/(white-space|user-select|text-decoration): *[a-z -]+/g) || [];
      if (tag == "code" && /display: *block/.test(given.get("style"))) kept.push("display:block");
      if (startsFold && !hiding) kept.push(...backgroundOf(node), ...stylesOfFolded(style, null));
      else if (startsFold) kept.push(...backgroundOf(node), `color:${style.color}`, `font-size:${style.fontSize}`);
      else if (isFolded) kept.push(...stylesOfFolded(style, tag == "a" ? null : outer));
      given.set("style", [...kept, styleOf(node, tag, style, outer, given, hiding)].filter(Boolean).join(";"));
      for (const name of ["color", "bgcolor", "text"]) given.delete(name);
    }
    let content = "";
    if (tag == "script") content = node.textContent.replace(/<(?=\/script|!--)/gi, "\\u003c");
    else if (tag != "iframe") {
      for (const child of inside(node)) content += written(child, style, isFolded || startsFold, depth + 1);
    }
    // A script can build a tree that no parser would, and what is inside an element must stay there.
    if (/^(p|h[1-6])$/.test(tag) && BLOCK.test(content) && (tag == "p" || style.display == "none")) tag = "div";
    if (/^(xmp|plaintext|listing)$/.test(tag)) tag = "pre";
    if (!/^[a-z][\w:.-]*$/.test(tag)) tag = "span";
    const attributes = [...given].filter(([name, value]) => /^[\w:@.-]+$/.test(name) && (value || name != "style"));
    const start = `<${tag}${attributes.map(([name, value]) => ` ${name}="${escaped(value)}"`).join("")}>`;
    return VOID.test(tag) ? start : `${start}${content}</${tag}>`;
  }

  const SHOWING = {
    "display": /^(?!none|var)./, "visibility": /^visible$/, "opacity": /^(1|0\.[5-9]\d*)$/, "transform": /^none$/,
    "height": /^auto$/, "max-height": /^(none$|[1-9]\d)/,
  };
  function* showing(rules) {
    for (const rule of rules) {
      if (rule instanceof CSSStyleRule) {
        const pairs = Object.keys(SHOWING).map(name => [name, rule.style.getPropertyValue(name)]);
        // An animation that a state starts is there to show something.
        if (/^(?!none)[\w-]+$/.test(rule.style.animationName)) pairs.push(["opacity", "1"]);
        const kept = pairs.filter(([name, value]) => SHOWING[name].test(value)).map(pair => pair.join(":"));
        if (kept.length && !rule.selectorText.includes("<")) yield `${rule.selectorText}{${kept.join(";")}}`;
      } else if (rule.cssRules && !(rule instanceof CSSMediaRule && !matchMedia(rule.conditionText).matches)) {
        yield* showing(rule.cssRules);
      }
    }
  }
  const states = sheets.flatMap(text => {
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(text);
    return [...showing(sheet.cssRules)];
  });
  reasonFor(painted.root, 0);
  // They come last, so that a limit on the size cuts them before it cuts any text.
  return `<!DOCTYPE html>${written(painted.root, null, false, 0)}<style>${states.join("")}</style>`;
}
