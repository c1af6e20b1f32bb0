"""Pieces of pages, in which a person sees each "Seen" and no "Never"."""

_LAYER = ".box{position:relative;color:#fff}.box p{position:relative}.layer{position:absolute;inset:0;background:%s}"
_IN, _OUT = "@keyframes k{to{opacity:1;transform:none}}", "@keyframes k{to{opacity:0}}"
_NAVY = "<div style='background:navy;height:300px'></div>"
_CELL = "<table><tr><th>Part<th>Task<tr><td>Inlet<td class=x>%s</table>"
_COLUMN = "<div class=column><p class=x>%s</div>"

CASES = [
    "<p>Seen <span style='content-visibility:hidden'>Seen</span><div style='content-visibility:hidden'>Never</div>",
    "<p>Seen <b><span style='margin-left:-9999px'></span> Never</b> <i>Never</i><br>Seen",
    "<p>Seen <span style='display:inline-block;margin:0 0 0 -9999px'>Never</span> Never<p>Seen",
    "<p><i style='text-indent:-9999px'>Seen <b style='display:block'>Never</b> Seen</i>",
    # Markup
    "<template><div><span></template><p>Seen", "<noscript><div><img src=a></noscript><p>Seen",
    "<section hidden><div>Never</section><p>Seen", "<p>Seen<span hidden>Never<p>Seen", "<ul><li hidden><span>Never<li>Seen</ul>",
    "<svg><circle r=4 /><p>Seen", "<pre>Seen<span style='display:none'/>Never</span></pre>", "<b hidden><p>Never</p></b>Seen",
    "<p><b>Seen <i style='display:none'>Never</b> Never</i> Seen", "<div hidden></body><p>Never</div>Seen",
    "<div><template></div><p>Never</template></div>Seen", "<table hidden>Seen<tr><td>Never</table>",
    "<p>Seen <!-- Never --> Seen <?Never?> Seen", "<p hidden><b style='display:none'>Never</p>Never</b><p>Seen",
    "<style>.a{display:none}.b{display:block}</style><p class='a b\x01'>Never</p>Seen", "<p\x01hidden>Seen",
    "<style>xmp,tt{display:none}</style><xmp>Never</xmp><tt>Never</tt><pre>Seen</pre>",
    "<div>" * 600 + "Seen<p hidden>Never</p><p>Seen",
    "<span style='text-indent:-9999px'>Seen<div>Never</div></span>",
    # Colours beside pictures
    "<div style='position:relative'><img src=a><p style='color:#fff'>Never</p></div>Seen",
    "<body style='background:#000'><div style='background:linear-gradient(#fff,#ccc)'><p>Seen</div>",
    # Shadow trees
    "<div><template shadowrootmode=open><div hidden><slot></slot></div>Seen</template>Never</div>",
    "<div><template shadowrootmode=open><slot>Never</slot></template>Seen</div>",
    "<div><template shadowrootmode=open><style>:host(.a) p{display:none}</style><p>Seen</template></div>",
    "<div class=a><template shadowrootmode=open><style>:host(.a) p{display:none}</style><p>Never</template></div>Seen",
    "<ul><template shadowrootmode=open>Never</template><li>Seen</ul>",
    # Sheets and selectors
    "<link rel=stylesheet href='data:text/css,.x{display:none}'><p class=x>Never</p>Seen",
    "<style>@import 'data:text/css;base64,Lnh7ZGlzcGxheTpub25lfQ';</style><p class=x>Never</p>Seen",
    "<style>p{}@import 'data:text/css,.x{display:none}';</style><p class=x>Seen",
    "<style>@import 'data:text/css,.x{display:none}' print;</style><p class=x>Seen",
    "<style>@import 'data:text/css,p.x{display:block}' layer(a);.x{display:none}</style><p class=x>Never</p>Seen",
    "<style title=a>p{}</style><style title=b>.x{display:none}</style><p class=x>Seen",
    "<style>.1a,.x{display:none}</style><p class=x>Seen", "<style>a::nonesuch,.x{display:none}</style><p class=x>Seen",
    "<style>:popover-open,:state(a),.x{display:none}</style><p class=x>Never</p>Seen",
    "<style>@property --d{syntax:'*';inherits:false;initial-value:none}.x{display:var(--d)}</style><p class=x>Never</p>Seen",
    "<style>.x{display:none}tbody .x{display:table-cell}</style>" + _CELL % "Seen",
    "<style>.x{color:#fff}tbody{background:#678}</style>" + _CELL % "Seen",
    "<p style='text-shadow:revert;background:#000'>Never</p>Seen", "<p style='text-shadow:0 0 1px #000'><b style='background:#000'>Never</b></p>Seen",
    # Layers
    f"<style>{_LAYER % '#123'}</style><div class=box><div class=layer></div><p>Seen</div>",
    f"<style>{_LAYER % '#fff'}</style><div class=box><div class=layer></div><p>Never</div>Seen",
    "<style>.x{position:relative;z-index:0;color:#fff}.x::before{content:'';position:absolute;inset:0;z-index:-1}.x::before{background:#123}</style><p class=x>Seen",
    "<div style='display:grid;color:#fff'><div style='grid-area:1/1;background:#123'></div><p style='grid-area:1/1'>Seen</div>",
    "<div><div style='height:90px;background:#123'></div><p style='margin-top:-60px;color:#fff'>Seen</div>",
    "<p>Seen <a href=/a style='color:#06f;background:linear-gradient(#06f,#06f) 0 100%/100% 1px no-repeat'>Seen</a>",
    "<p style='color:#06f;background:linear-gradient(#06f,#06f)'>Never</p>Seen",
    "<style>.drawer{visibility:hidden}</style><cart-drawer class=drawer>Never</cart-drawer>Seen",
    f"<div style='position:relative'><header style='position:absolute;color:#fff'><nav>Seen</nav></header><main>{_NAVY}</main></div>",
    f"{_NAVY}<p style='color:#fff;position:relative;top:-100px'>Seen", f"{_NAVY}<p style='color:#fff;transform:translateY(-100px)'>Seen",
    "<div style='background:navy;height:300px;margin-bottom:-200px'></div><h2 style='color:#fff'>Seen</h2>",
    f"{_NAVY}<p style='color:#fff'>Never</p>Seen", f"{_NAVY}<pre>Seen<span style='position:absolute;color:#fff'>Never</span></pre>",
    "<p style='color:#fff;border-image:fill 0 linear-gradient(#000,#003)'>Seen", "<p style='color:#fff;backdrop-filter:brightness(.2)'>Seen",
    "<x-a><template shadowrootmode=open><style>:host{display:block;background:#000}</style><slot></slot></template><p style='color:#fff'>Seen</p></x-a>",
    "<div style='position:relative;z-index:1;background:#fff;height:1500px;margin-bottom:200px'></div><footer style='position:fixed;bottom:0'>Seen</footer>",
    # Places and sizes
    "<div style='height:0;overflow:hidden'>Never<p style='position:fixed;top:300px'>Seen</div>",
    "<div style='height:0;overflow:hidden'><b>Never</b><p style='position:absolute'>Seen</div>",
    "<div style='height:0;overflow:hidden;position:relative'><p style='position:absolute'>Never</div>Seen",
    "<div style='display:grid;grid-template-rows:0fr'><p style='overflow:hidden;margin:0'>Never</div>Seen",
    "<div style='display:grid;grid-template-rows:0fr'><p>Seen</div>", "<p style='font-size-adjust:0'>Never</p>Seen",
    "<div style='position:relative;height:8000px'><p style='position:absolute;top:7500px'>Seen</div>",
    "<p style='margin-top:20000px'>Seen", "<p style='position:absolute;top:-7500px'>Never</p>Seen", "<p style='position:absolute;left:99999px'>Never</p>Seen",
    "<div style='position:relative;height:50px;overflow:hidden'>Seen<p style='position:absolute;top:7500px'>Never</div>",
    "<div style='overflow:auto'><div style='position:relative;width:4000px;height:60px'><p style='position:absolute;left:3500px'>Seen</div></div>",
    "<style>table{width:100%}.x{max-width:0;overflow:hidden;text-overflow:ellipsis;white-space:nowrap}</style>" + _CELL % "Seen",
    "<p style='max-width:0;overflow:hidden'>Never</p>Seen", "<p style='clip:rect(0,0,0,0)'>Seen",
    "<span style='height:0;overflow:hidden;transform:scale(0)'>Seen</span>",
    "<div style='display:flex'>Seen<span style='height:0;overflow:hidden'>Never</span></div>",
    "<p style='display:contents;opacity:0;transform:scale(0);background:#000'>Seen",
    # Animations
    f"<style>.x{{opacity:0;transform:translateX(-100vw);animation:k .3s forwards}}{_IN}</style><p class=x>Seen",
    f"<style>.x{{opacity:0;animation:1s ease-in 2s both k}}{_IN}</style><p class=x>Seen",
    f"<style>.x{{opacity:0;animation:k 1s infinite}}{_IN}</style><p class=x>Seen",
    f"<style>.x{{opacity:0;animation:k .01s}}{_IN}</style><p class=x>Never</p>Seen",
    f"<style>.x{{opacity:0!important;animation:k 1s forwards}}{_IN}</style><p class=x>Never</p>Seen",
    f"<style>.x{{opacity:0;animation:k 1s 9999s forwards}}{_IN}</style><p class=x>Never</p>Seen",
    f"<style>.x{{animation:k 0s forwards}}{_OUT}</style><p class=x>Never</p>Seen",
    f"<style>.x{{animation:k 1s reverse forwards}}{_OUT}</style><p class=x>Seen",
    "<p style='opacity:0;animation:nonesuch 1s forwards'>Never</p>Seen",
    # Containers
    "<style>.column{container-type:inline-size;width:400px}@container (min-width:700px){.x{display:none}}</style>" + _COLUMN % "Seen",
    "<style>.column{container:card/inline-size;width:400px}.x{display:none}@container card (width<=500px){.x{display:block}}</style>" + _COLUMN % "Seen",
    "<style>.column{container-type:inline-size;width:900px}@container (min-width:700px){.x{display:none}}</style>Seen" + _COLUMN % "Never",
    "<style>.column{container-type:inline-size}@container other (min-width:1px){.x{display:none}}</style>" + _COLUMN % "Seen",
    "<style>.column{container-type:inline-size;flex:1}@container (min-width:700px){.x{display:none}}</style><div style='display:flex'><p style='flex:3'>Seen</p>" + _COLUMN % "Seen",
]  # fmt: skip

# Only a browser can tell these.
COVERED = [
    "<style>span{position:relative}span::after{content:'';position:absolute;inset:0;background:#fff}</style><pre>Seen<span>; Never</span></pre>",
    "<div style='background:#fff;height:200px'><p style='position:absolute;z-index:-1'>Never</p></div>Seen",
    "<pre>Seen<span style='display:inline-block;transform:rotateY(180deg);backface-visibility:hidden'>; Never</span></pre>",
    "<div style='margin-top:3000px;position:relative'>Never<div style='position:absolute;inset:0;background:#fff'></div></div>Seen",
    "<p style='mask-image:linear-gradient(transparent,transparent)'>Never</p>Seen",
]


def page_with(case):
    prose = "The tide comes in over the rocks twice a day. " * 6
    return f"<!doctype html><title>Tides</title><body><address>{prose}</address>{case}"
