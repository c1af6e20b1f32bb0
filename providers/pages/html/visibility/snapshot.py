"""The script that writes out a page as a browser draws it. It reports styles, and judges none.

Each element's computed style becomes its `style` attribute, as far as it differs from what the reader would assume.
The page's sheets are left out, apart from the declarations that would show something in another state.
"""

SNAPSHOT = r"""
function (sheets) {
  // A form's fields shadow its properties by name, so these are read from the prototypes.
  const getter = (type, name) => {
    const read = Object.getOwnPropertyDescriptor(type.prototype, name).get;
    return node => read.call(node);
  };
  const [childrenOf, typeOf, parentOf] = ["childNodes", "nodeType", "parentElement"].map(name => getter(Node, name));
  const [tagOf, attributesOf, shadowOf] = ["localName", "attributes", "shadowRoot"].map(name => getter(Element, name));

  const VOID = /^(area|base|br|col|embed|hr|img|input|link|meta|param|source|track|wbr)$/;
  const UNDRAWN = /^(style|noscript|template|noembed|noframes)$/;
  const UNSTYLED = /^(head|title|meta|link|base|script)$/;
  const BLOCK = /<(address|article|aside|blockquote|div|dl|fieldset|form|h[1-6]|hr|li|ol|p|pre|section|table|ul)[ >]/;
  const INHERITED = ["visibility", "font-size", "color", "text-indent", "text-shadow", "color-scheme"];
  const USUAL = {
    "content-visibility": "visible", "opacity": "1", "filter": "none", "transform": "none", "scale": "none",
    "translate": "none", "zoom": "1", "clip-path": "none", "background-color": "rgba(0, 0, 0, 0)",
    "background-image": "none", "background-clip": "border-box", "mix-blend-mode": "normal", "position": "static",
    "animation-name": "none", "will-change": "auto",
  };
  const AWAY = "margin-left:-99999px";
  const BOX = ["width", "height", "padding-bottom", "overflow-x", "overflow-y"];
  const escaped = text => text.replace(/[&<>"]/g, sign => `&#${sign.charCodeAt(0)};`);

  function facts(element, tag, style, outer, given) {
    const value = name => style.getPropertyValue(name);
    const found = [], add = name => found.push(`${name}:${value(name).replace(/url\("(\\.|[^"\\])*"\)/g, "url()")}`);
    const display = value("display");
    if (!display) return "display:none";  // a closed shadow tree has no place for it
    // The reader has defaults for these, which the computed style must override.
    const assumed = /hid|none|sr-only|reader/.test(given.get("class")) || given.has("hidden") || given.has("popover");
    if (display == "none" || assumed || tag == "dialog") add("display");
    const painted = /^(a|button|mark|font|body)$/.test(tag) || given.has("bgcolor");
    const differs = name => !outer || value(name) != outer.getPropertyValue(name);
    INHERITED.filter(name => differs(name) || (painted && name == "color")).forEach(add);
    for (const name in USUAL) {
      if (name == "content-visibility" && given.get("hidden") == "until-found") continue;
      if (value(name) != USUAL[name] || (painted && name == "background-color")) add(name);
    }
    const [fill, stroke] = ["-webkit-text-fill-color", "-webkit-text-stroke"];
    if (value(fill) != value("color")) add(fill);
    else if (outer && outer.getPropertyValue(fill) != outer.color) found.push(`${fill}:currentcolor`);
    if (differs(`${stroke}-width`)) [`${stroke}-width`, `${stroke}-color`].forEach(add);
    if (/[1-9]/.test(value("transition-duration"))) add("transition-property");
    const placed = /absolute|fixed/.test(value("position"));
    if (assumed || (placed && value("clip") != "auto")) found.push(`clip:${placed ? value("clip") : "auto"}`);
    const cuts = value("overflow") != "visible" || /paint|strict|content/.test(value("contain"));
    if (tag == "img" ? element.naturalWidth : cuts || tag == "iframe") [...BOX, "contain"].forEach(add);
    if (cuts && parseFloat(value("padding-top")) > 30 && element.querySelector?.("img, iframe")) {
      found.push("padding-top:50%");  // it makes room for a picture
    }
    const pushed = ["margin-left", "margin-top"].some(name => Math.abs(parseFloat(value(name))) > 200);
    if (pushed || value("position") != "static" || value("transform") != "none" || value("translate") != "none") {
      found.push(...place(element, value("position") == "fixed"));
    }
    return found.join(";");
  }

  // Where a box has come to rest is known here, so that takes the place of its offsets.
  function place(element, fixed) {
    const box = Element.prototype.getBoundingClientRect.call(element);
    if (!box.width && !box.height) return [];
    const [x, y] = fixed ? [0, 0] : [scrollX, scrollY];
    const before = (box.left + x < -1 && box.right + x <= 0) || (box.top + y < -1 && box.bottom + y <= 0);
    const beyond = fixed ? box.left >= innerWidth || box.top >= innerHeight : box.left + x >= 4 * innerWidth;
    // A block grows as its margin moves out, so only its text leaves the screen.
    const start = box.left + x + parseFloat(getComputedStyle(element).paddingLeft);
    if (start < -innerWidth && parseFloat(getComputedStyle(element).marginLeft) < -innerWidth) return [AWAY];
    const parent = parentOf(element);
    const around = parent && Element.prototype.getBoundingClientRect.call(parent);
    const carried = around && box.left < around.right && box.right > around.left
      && box.top < around.bottom && box.bottom > around.top;
    return (before || beyond) && !carried ? [AWAY] : [];
  }

  function inside(element, tag) {
    const slotted = tag == "slot" && element.assignedNodes ? element.assignedNodes() : [];
    return slotted.length ? slotted : childrenOf(shadowOf(element) || element);
  }

  function written(node, outer, depth) {
    if (typeOf(node) == Node.TEXT_NODE || typeOf(node) == Node.CDATA_SECTION_NODE) return escaped(node.data);
    if (typeOf(node) != Node.ELEMENT_NODE || depth > 500) return "";
    let tag = tagOf(node).toLowerCase();
    const given = new Map([...attributesOf(node)].map(each => [each.name.toLowerCase(), each.value]));
    if (UNDRAWN.test(tag)) return "";
    if (tag == "link" && (/stylesheet/i.test(given.get("rel")) || given.get("as") == "style")) return "";
    // A query is sent in the page's encoding, which the HTML that is written here no longer has.
    if (tag == "a" && /\?.*[^\0-\x7f]/s.test(given.get("href")) && node.search) given.set("href", node.href);
    const style = getComputedStyle(node);
    if (!UNSTYLED.test(tag)) {
      const kept = (given.get("style") || "").match(/(white-space|user-select|text-decoration): *[a-z -]+/g) || [];
      if (tag == "code" && /display: *block/.test(given.get("style"))) kept.push("display:block");
      given.set("style", [...kept, facts(node, tag, style, outer, given)].filter(Boolean).join(";"));
    }
    let content = "";
    if (tag == "script") content = node.textContent.replace(/<(?=\/script|!--)/gi, "\\u003c");
    else if (tag != "iframe") for (const child of inside(node, tag)) content += written(child, style, depth + 1);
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
    "height": /^auto$/, "max-height": /^(none$|[1-9]\d)/, "animation-name": /^(?!none)[\w-]+$/,
  };
  function* showing(rules) {
    for (const rule of rules) {
      if (rule instanceof CSSStyleRule) {
        const pairs = Object.keys(SHOWING).map(name => [name, rule.style.getPropertyValue(name)]);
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
  // They come last, so that a limit on the size cuts them before it cuts any text.
  const root = getter(Document, "documentElement")(document);
  return `<!DOCTYPE html>${root ? written(root, null, 0) : ""}<style>${states.join("")}</style>`;
}
"""
