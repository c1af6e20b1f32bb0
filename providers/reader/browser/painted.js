// Which texts of a page the browser paints. This is one expression, and it runs where the page's scripts cannot reach.
//
// Sizes and places come from the layout. Where something other than a flat colour may lie behind a text or over it,
// a picture of the screen decides: a text is unseen if its place has one colour throughout.
(() => {
  const SMALLEST_BOX = 2, SMALLEST_LINE = 4;  // pixels
  const FAINTEST = 0.101;  // an opacity, or the difference between two colours in each channel
  const PATIENCE = 100000;  // milliseconds for which a person waits for an animation
  const BAND = 1500, MAX_BANDS = 8, ROW = 200;  // a picture is one band of the page; layers are filed by rows
  const EVERYWHERE = {left: -Infinity, top: -Infinity, right: Infinity, bottom: Infinity};
  const NOWHERE = {left: 0, top: 0, right: 0, bottom: 0};

  // A form's fields shadow its properties by name, so these are read from the prototypes.
  const getter = (type, name) => {
    const read = Object.getOwnPropertyDescriptor(type.prototype, name).get;
    return node => read.call(node);
  };
  const [childrenOf, typeOf] = ["childNodes", "nodeType"].map(name => getter(Node, name));
  const [tagOf, shadowOf] = ["localName", "shadowRoot"].map(name => getter(Element, name));
  const [scrollLeftOf, scrollTopOf] = ["scrollLeft", "scrollTop"].map(name => getter(Element, name));
  const boxOf = element => Element.prototype.getBoundingClientRect.call(element);
  const isText = node => typeOf(node) == Node.TEXT_NODE || typeOf(node) == Node.CDATA_SECTION_NODE;
  const isElement = node => typeOf(node) == Node.ELEMENT_NODE;
  const root = getter(Document, "documentElement")(document);

  // The children that are drawn in an element: those of its shadow tree, or what fills its slot.
  function inside(element) {
    const slotted = element instanceof HTMLSlotElement ? element.assignedNodes() : [];
    return slotted.length ? slotted : childrenOf(shadowOf(element) || element);
  }

  const overlap = (a, b) => ({
    left: Math.max(a.left, b.left), top: Math.max(a.top, b.top),
    right: Math.min(a.right, b.right), bottom: Math.min(a.bottom, b.bottom),
  });
  const hasSize = box => box.right - box.left > SMALLEST_BOX && box.bottom - box.top > SMALLEST_BOX;

  // A canvas turns a colour of any space into red, green, blue and alpha.
  const palette = new OffscreenCanvas(1, 1).getContext("2d", {willReadFrequently: true}), colours = new Map();
  function colour(value) {
    if (!colours.has(value)) {
      palette.clearRect(0, 0, 1, 1);
      palette.fillStyle = value;
      palette.fillRect(0, 0, 1, 1);
      colours.set(value, [...palette.getImageData(0, 0, 1, 1).data].map(channel => channel / 255));
    }
    return colours.get(value);
  }
  const over = (top, under, opacity = 1) => under.map((each, at) => each + (top[at] - each) * top[3] * opacity);
  const isNear = (a, b) => [0, 1, 2].every(at => Math.abs(a[at] - b[at]) <= FAINTEST);

  // What `clip` and `clip-path: inset()` leave of an element. A picture judges the other shapes.
  function shapeOf(style, box) {
    const [width, height] = [box.right - box.left, box.bottom - box.top];
    let left = EVERYWHERE;
    if (style.clip != "auto" && /absolute|fixed/.test(style.position)) {
      const whole = [0, width, height, 0];
      const [top, right, bottom, start] = style.clip.slice(5, -1).split(",")
        .map((edge, at) => /auto/.test(edge) ? whole[at] : parseFloat(edge));
      left = {top: box.top + top, right: box.left + right, bottom: box.top + bottom, left: box.left + start};
    }
    const inset = /^inset\(([-\d.e px%]+?)(?: round .*)?\)/.exec(style.clipPath);
    if (inset) {
      const [top, right = top, bottom = top, start = right] = inset[1].split(" ");
      const pixels = (edge, whole) => parseFloat(edge) * (edge.endsWith("%") ? whole / 100 : 1);
      left = overlap(left, {
        top: box.top + pixels(top, height), right: box.right - pixels(right, width),
        bottom: box.bottom - pixels(bottom, height), left: box.left + pixels(start, width),
      });
    }
    return /^(circle|ellipse)\(0(px|%)|^polygon\((0(px|%) 0(px|%),? ?)+\)/.test(style.clipPath) ? NOWHERE : left;
  }

  // All that scrolling can bring into a box. Nothing reaches what lies before its start.
  function scrolledIn(box, style, x, y) {
    const reach = {...EVERYWHERE, top: box.top - y};
    if (/reverse/.test(style.flexDirection) || style.writingMode != "horizontal-tb") return EVERYWHERE;
    return style.direction == "rtl" ? {...reach, right: box.right - x} : {...reach, left: box.left - x};
  }

  // The regions in which an element's descendants can be seen, for each way in which they may be placed.
  function regionsOf(element, tag, style, box, outer) {
    if (style.display == "contents") {
      const {forFlow, forAbsolute, forFixed, window} = outer;
      return {forFlow, forAbsolute, forFixed, window};
    }
    const shape = shapeOf(style, box);
    const own = {fixed: outer.forFixed, absolute: outer.forAbsolute}[style.position] || outer.forFlow;
    let forFlow = overlap(own, shape), forPlaced = forFlow;
    let window = style.position == "fixed" ? EVERYWHERE : outer.window;
    const cuts = style.overflow != "visible" || /paint|strict|content/.test(style.contain);
    // A page locks its own scrolling only for as long as a notice lies over it.
    if (cuts && style.display != "inline" && tag != "html" && tag != "body") {
      const cut = {...box.toJSON()};
      if (style.overflowX == "visible" && style.overflowY != "visible") [cut.left, cut.right] = [-Infinity, Infinity];
      if (style.overflowY == "visible" && style.overflowX != "visible") [cut.top, cut.bottom] = [-Infinity, Infinity];
      const shown = overlap(forFlow, cut);
      window = overlap(window, cut);
      // What flows on beyond an edge is the rest of a visible text, which a scroll, a search or a click brings in.
      forFlow = hasSize(shown) ? scrolledIn(box, style, scrollLeftOf(element), scrollTopOf(element)) : NOWHERE;
      forPlaced = /auto|scroll/.test(style.overflow) ? forFlow : shown;
    }
    const holdsFixed = [style.transform, style.translate, style.scale, style.filter].some(value => value != "none")
      || /paint|layout|strict|content/.test(style.contain) || /transform/.test(style.willChange);
    return {
      forFlow, window,
      forAbsolute: holdsFixed || style.position != "static" ? forPlaced : overlap(outer.forAbsolute, shape),
      forFixed: holdsFixed ? forPlaced : overlap(outer.forFixed, shape),
    };
  }

  function opacityOf(style) {
    const filters = [...style.filter.matchAll(/opacity\(([\d.]+)\)/g)].map(found => Number(found[1]));
    const isBlurred = [...style.filter.matchAll(/blur\(([\d.]+)/g)].some(found => Number(found[1]) >= 20);
    return isBlurred ? 0 : filters.reduce((a, b) => a * b, Number(style.opacity));
  }

  const paints = style => style.backgroundImage != "none" || colour(style.backgroundColor)[3] > FAINTEST;

  // A `::before` or an `::after` that is larger than a rule or a bullet
  const isLayer = style => style.position == "absolute" && parseFloat(style.width) > 8 && parseFloat(style.height) > 8;

  function hasPattern(style) {
    const hasWideBorder = style.borderWidth.split(" ").some(width => parseFloat(width) > 10);
    const images = [style.backgroundImage, style.borderImageSource, style.backdropFilter];
    return images.some(image => image != "none") || /inset/.test(style.boxShadow) || hasWideBorder;
  }

  // A picture may be on its way, or the guard may have refused it. So its absence from the screen proves nothing.
  function mayLackPicture(element, tag, style) {
    if (tag == "img") return !(element.complete && element.naturalWidth);
    const attribute = name => Element.prototype.getAttribute.call(element, name);
    const waits = attribute("data-bg") || attribute("data-background") || /lazy/.test(attribute("class"));
    const hasImage = /url\(/.test(style.backgroundImage + style.borderImageSource);
    return Boolean(waits) || hasImage || /^(video|iframe|picture)$/.test(tag);
  }

  // Calls `measure` with each animation that has an end at that end, and puts them back before the page can tell.
  function atRest(measure) {
    const running = new Map(), ended = [];
    for (const animation of Document.prototype.getAnimations.call(document)) {
      const {effect, currentTime, playState} = animation;
      if (!effect?.target || effect.pseudoElement || playState == "finished") continue;
      const end = effect.getComputedTiming().endTime;
      const frames = running.get(effect.target) || [];
      running.set(effect.target, frames);
      if (playState == "running" && typeof end == "number" && end <= PATIENCE) {
        ended.push([animation, currentTime]);
        animation.currentTime = end;
      } else if (typeof end != "number" || end == Infinity || playState == "paused") {
        frames.push(...effect.getKeyframes());  // a person may see any of them
      }
    }
    try {
      return measure(running);
    } finally {
      for (const [animation, time] of ended) animation.currentTime = time;
    }
  }

  // Returns what is known of each element, with `unseen` for each text that has a reason to be so.
  function survey(running, pictured, everyText) {
    const facts = new Map(), unseen = new Map(), texts = [], rows = new Map(), range = new Range();
    const screen = {left: 0, top: 0, right: innerWidth, bottom: innerHeight};
    let hasBackdrop = false;  // something that stays on the screen may lie behind all of the text

    function file(layer) {
      const first = Math.max(Math.floor((layer.box.top + scrollY) / ROW), 0);
      const last = Math.min(Math.floor((layer.box.bottom + scrollY) / ROW), first + 500);
      for (let row = first; row <= last; row++) rows.has(row) ? rows.get(row).push(layer) : rows.set(row, [layer]);
    }

    function visit(element, outer, depth) {
      const style = getComputedStyle(element), tag = tagOf(element);
      if (style.display == "none" || !style.display || depth > 600) return;
      const box = boxOf(element), frames = running.get(element) || [];
      const moves = frames.flatMap(Object.keys).some(name => /transf|transl|left|top|right|margin/i.test(name));
      const hasBox = style.display != "contents";
      const opacity = hasBox ? Math.max(opacityOf(style), ...frames.map(frame => Number(frame.opacity) || 0)) : 1;
      const background = colour(hasBox ? style.backgroundColor : "transparent");
      const isInLetters = /text/.test(style.backgroundClip);
      const covers = background[3] > 0.9 && !isInLetters;
      const own = {
        element, style, box, outer, ...regionsOf(element, tag, style, box, outer), ownOpacity: opacity,
        opacity: opacity > FAINTEST ? outer.opacity * opacity : 1,  // what is hidden whole is judged whole
        isFaded: outer.isFaded || opacity <= FAINTEST,
        background: isInLetters ? outer.background : over(background, outer.background),
        moves: outer.moves || moves,
        isChanging: outer.isChanging || running.has(element) || style.contentVisibility == "auto",
        floats: /fixed|sticky/.test(style.position) || tag == "dialog" ? element : outer.floats,
        mayLackPicture: mayLackPicture(element, tag, style) || /fixed/.test(style.backgroundAttachment)
          || (outer.mayLackPicture && !covers),
        hasEffect: outer.hasEffect || style.maskImage != "none" || style.mixBlendMode != "normal"
          || style.filter != "none" || !/^(none|inset)/.test(style.clipPath) || isInLetters
          || style.backfaceVisibility == "hidden" || style.zIndex < 0,
        hasPattern: hasPattern(style) || (outer.hasPattern && !covers),
      };
      facts.set(element, own);
      own.paints = paints(style) || /^(img|video|canvas|svg|iframe)$/.test(tag);
      if ((own.paints || /absolute|fixed/.test(style.position)) && hasSize(box) && style.visibility == "visible") {
        file(own);
        const fillsScreen = box.width >= 0.9 * innerWidth && box.height >= 0.9 * innerHeight;
        hasBackdrop ||= Boolean(own.floats) && own.paints && fillsScreen && !own.isFaded;
      }
      // It does nothing to an element with no box of its own.
      if (style.contentVisibility == "hidden" && !/^(inline|contents)$/.test(style.display)) return;
      for (const child of inside(element)) {
        if (tag == "details" && !element.open && !(isElement(child) && tagOf(child) == "summary")) continue;
        if (isElement(child)) visit(child, own, depth + 1);
        else if (isText(child) && /\S/.test(child.data)) texts.push([child, own]);
      }
    }

    function isAround(layer, own) {
      for (let each = own; each; each = each.outer) if (each == layer) return true;
      return false;
    }

    function layersAt(boxes, own) {
      const found = new Set();
      for (const box of boxes.slice(0, 20)) {
        for (const layer of rows.get(Math.floor(((box.top + box.bottom) / 2 + scrollY) / ROW)) || []) {
          if (hasSize(overlap(layer.box, box)) && !isAround(layer, own)) found.add(layer);
        }
      }
      return [...found];
    }

    // The styles of the `::before` and `::after` around a text that may paint behind it or over it.
    function pseudoLayers(own) {
      if (!own.element) return [];
      return own.pseudo ||= ["::before", "::after"].map(name => getComputedStyle(own.element, name))
        .filter(style => style.content != "none" && paints(style)).concat(pseudoLayers(own.outer));
    }

    // Returns why a text is unseen, or the places where a picture must tell, or neither.
    function judge(text, own) {
      const {style} = own;
      range.selectNodeContents(text);
      const lines = [...range.getClientRects()];
      if (!lines.length && parseFloat(style.fontSize) >= SMALLEST_LINE) return {};  // as in a field
      if (!own.moves && !lines.some(line => line.height >= SMALLEST_LINE && (line.width > 0.5 || text.length < 3))) {
        return /[\p{L}\p{N}]/u.test(text.data) ? {reason: "shrunk"} : {};
      }
      const isIndented = Math.abs(parseFloat(style.textIndent)) >= 100 && style.overflow != "visible";
      const region = isIndented ? overlap(own.forFlow, own.window) : own.forFlow;
      const widened = line => ({...line.toJSON(), right: Math.max(line.right, line.left + SMALLEST_LINE)});
      const boxes = lines.map(line => overlap(widened(line), region)).filter(hasSize);
      if (!boxes.length) return own.moves ? {} : {reason: "outside"};

      const ink = colour(own.element instanceof SVGElement ? style.fill : style.webkitTextFillColor);
      const blends = isNear(over(ink, own.background, own.opacity), own.background);
      const layers = layersAt(boxes, own), pseudo = pseudoLayers(own).filter(each => blends || isLayer(each));
      const isDecorated = style.textShadow != "none" || parseFloat(style.webkitTextStrokeWidth) > 0 || own.hasEffect;
      const isClear = ink[3] * own.opacity <= FAINTEST;
      const mayDiffer = layers.length || pseudo.length || own.hasPattern || own.mayLackPicture || hasBackdrop;
      if (blends && !isDecorated && (isClear || !mayDiffer)) return {reason: "blends"};

      const isInDoubt = blends || own.hasEffect || own.hasPattern || pseudo.length || layers.some(layer => layer.paints)
        || everyText;
      const shown = boxes.map(box => overlap(box, own.window)).filter(hasSize);
      const isOnScreen = !own.isFaded && style.visibility == "visible" && !own.isChanging;
      const canTell = isOnScreen && !own.mayLackPicture && !(blends && hasBackdrop) && shown.length == boxes.length
        && !layers.some(layer => layer.mayLackPicture || layer.isChanging || layer.floats != own.floats)
        && !pseudo.some(each => /url\(/.test(each.backgroundImage) || each.position == "fixed")
        && (blends || /([\p{L}\p{N}].*){3}/su.test(text.data)) && document.fonts.status == "loaded";
      if (!isInDoubt || !canTell) return {};
      const reason = blends ? "blends" : "covered";
      return pictured.has(text) ? {reason: pictured.get(text) ? undefined : reason} : {places: shown, blends};
    }

    const rootStyle = getComputedStyle(root), body = getter(Document, "body")(document);
    const page = scrolledIn(screen, getComputedStyle(body || root), scrollX, scrollY);
    // Nobody scrolls sideways across an empty screen or two.
    const reach = overlap(page, {...EVERYWHERE, right: Math.max(4 * innerWidth, body ? boxOf(body).right : 0)});
    const isDark = /dark/.test(rootStyle.colorScheme) && !/light/.test(rootStyle.colorScheme);
    visit(root, {
      forFlow: page, forAbsolute: reach, forFixed: screen, window: EVERYWHERE, opacity: 1,
      background: isDark ? [0.07, 0.07, 0.07, 1] : [1, 1, 1, 1],
    }, 0);

    const doubts = [];
    for (const [text, own] of texts) {
      const {reason, places, blends} = judge(text, own);
      if (reason) unseen.set(text, reason);
      if (places) doubts.push({text, blends, places: places.map(place => onPage(place))});
    }
    return {facts, unseen, doubts};
  }

  // The middle of a line's box, in the page's own coordinates. Its neighbours' letters reach into its edges.
  function onPage(box) {
    const [inX, inY] = [Math.min(2, (box.right - box.left) / 4), (box.bottom - box.top) / 5];
    return {
      left: box.left + scrollX + inX, right: box.right + scrollX - inX,
      top: box.top + scrollY + inY, bottom: box.bottom + scrollY - inY,
    };
  }

  // The parts of the page to take pictures of. Texts that blend in come first, if there are too many.
  function bandsFor(doubts) {
    const bands = new Map();
    for (const {places} of [...doubts].sort((a, b) => b.blends - a.blends)) {
      for (const place of places) {
        const number = Math.floor(place.top / BAND), band = bands.get(number);
        const isOutside = place.left < 0 || place.top < 0 || place.right > 2 * innerWidth;
        if (isOutside || place.bottom - place.top > BAND) continue;
        if (band) {
          for (const side of ["left", "top"]) band[side] = Math.min(band[side], place[side]);
          for (const side of ["right", "bottom"]) band[side] = Math.max(band[side], place[side]);
        } else if (bands.size < MAX_BANDS) {
          bands.set(number, {...place});
        }
      }
    }
    return [...bands.values()].map(({left, top, right, bottom}) => {
      const [x, y] = [Math.floor(left), Math.floor(top)];
      return {x, y, width: Math.ceil(right) - x, height: Math.ceil(bottom) - y};
    });
  }

  // Whether anything is drawn in a place. It is `undefined` if no picture has it.
  function varies(place, pictures) {
    const picture = pictures.find(({x, y, width, height}) =>
      place.left >= x && place.top >= y && place.right <= x + width && place.bottom <= y + height);
    if (!picture) return undefined;
    const scale = picture.canvas.canvas.width / picture.width;
    const area = [place.left - picture.x, place.top - picture.y, place.right - place.left, place.bottom - place.top];
    const {data} = picture.canvas.getImageData(...area.map((each, at) => Math.max(each * scale, at > 1 ? 1 : 0)));
    for (let at = 4; at < data.length; at++) if (Math.abs(data[at] - data[at % 4]) > 255 * FAINTEST) return true;
    return false;
  }

  const pictured = new WeakMap();  // for each text that was in doubt, whether it is seen
  let doubts = [], bands = [];

  return {
    root, inside, isText, isElement, tagOf, hasSize, overlap, FAINTEST,

    // Gives `use` what is painted, while the animations are at their ends. `everyText` puts all of them in doubt.
    look: (use, everyText = false) => atRest(running => use(survey(running, pictured, everyText))),

    // Returns the parts of the page of which `learn` needs pictures.
    // A picture of anything but the screen resizes the tab for a moment, which `onlyScreen` forbids.
    wanted(found, onlyScreen) {
      doubts = found.doubts;
      bands = bandsFor(doubts);
      const screen = {x: scrollX, y: scrollY, width: innerWidth, height: innerHeight, isScreen: true};
      const isOnScreen = ({x, y, width, height}) =>
        x >= scrollX && y >= scrollY && x + width <= scrollX + innerWidth && y + height <= scrollY + innerHeight;
      if (bands.length && (onlyScreen || bands.every(isOnScreen))) bands = [screen];
      return bands;
    },

    // Takes those pictures, as PNG in base64.
    async learn(encoded) {
      const pictures = [];
      for (const [at, text] of encoded.entries()) {
        const image = await createImageBitmap(new Blob([Uint8Array.from(atob(text), sign => sign.charCodeAt(0))]));
        const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d", {willReadFrequently: true});
        canvas.drawImage(image, 0, 0);
        pictures.push({...bands[at], canvas});
      }
      for (const {text, places} of doubts) pictured.set(text, places.some(place => varies(place, pictures) !== false));
    },
  };
})()
