"""MathML to TeX."""

import re

from selectolax.lexbor import LexborNode

MAX_DEPTH = 60
_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma sigma tau "
    "upsilon varphi chi psi omega"
)
_NAMES = (
    "Γ=Gamma Δ=Delta Θ=Theta Λ=Lambda Ξ=Xi Π=Pi Σ=Sigma Φ=Phi Ψ=Psi Ω=Omega ϵ=epsilon ϕ=phi ∑=sum ∏=prod ∫=int "
    "∬=iint ∮=oint ∞=infty ∂=partial ∇=nabla ±=pm ∓=mp ×=times ÷=div ⋅=cdot ·=cdot ∘=circ ≤=le ≥=ge ≠=ne ≈=approx "
    "≡=equiv ∼=sim ∝=propto →=to ←=leftarrow ↦=mapsto ⇒=Rightarrow ⇔=Leftrightarrow ∈=in ∉=notin ⊂=subset "
    "⊆=subseteq ∪=cup ∩=cap ∅=emptyset ∀=forall ∃=exists ¬=neg ∧=land ∨=lor …=ldots ⋯=cdots ⟨=langle ⟩=rangle "
    "⌊=lfloor ⌋=rfloor ⌈=lceil ⌉=rceil ℏ=hbar ⊗=otimes ⊕=oplus"
)
_SIGNS = str.maketrans(
    {chr(ord("α") + at): f"\\{name} " for at, name in enumerate(_GREEK.split()) if name != "o"}
    | {pair[0]: f"\\{pair[2:]} " for pair in _NAMES.split()}
    | {sign: f"\\{sign}" for sign in "{}%#&$_"}
    | dict.fromkeys("\u2061\u2062\u2063\u2064", "")  # the invisible operators
    | {"−": "-", "′": "'", "\\": "\\backslash ", "\xa0": " "}
)
_FUNCTIONS = re.compile(r"(arc)?(sin|cos|tan)h?|cot|sec|csc|log|ln|exp|lim|min|max|sup|inf|det|gcd")
_FONTS = {"bold": "mathbf", "double-struck": "mathbb", "script": "mathcal", "fraktur": "mathfrak"}
_ACCENTS = {
    **dict.fromkeys("^ˆ\u0302", "hat"),
    **dict.fromkeys("¯‾―_\u0304", "overline"),
    **dict.fromkeys("~˜\u0303", "tilde"),
    **dict.fromkeys("→\u20d7", "vec"),
    "˙": "dot",
    "¨": "ddot",
    "⏞": "overbrace",
}
# Each takes its arguments in MathML's order.
_FORMS = {
    "mfrac": "\\frac{{{0}}}{{{1}}}",
    "mroot": "\\sqrt[{1}]{{{0}}}",
    "msup": "{0}^{{{1}}}",
    "msub": "{0}_{{{1}}}",
    "msubsup": "{0}_{{{1}}}^{{{2}}}",
    "munder": "{0}_{{{1}}}",
    "mover": "\\overset{{{1}}}{{{0}}}",
    "munderover": "{0}_{{{1}}}^{{{2}}}",
}
_ONE_THING = re.compile(r"\\[a-zA-Z]+ ?(\{[^{}]*\})?|.|[\d.]+|\([^()]*\)")


def tex(math: LexborNode) -> str:
    """The author's own TeX, if the formula has that."""
    own = math.css_first('annotation[encoding="application/x-tex"]')
    source = (own.text() if own else math.attributes.get("alttext")) or ""
    # An `alttext` may also be a sentence for a screen reader.
    is_tex = own or "\\" in source or " " not in source or not math.css_first("mi, mn, mo")
    found = source if source and is_tex else re.sub(r"(\\[a-zA-Z]+) (?![a-zA-Z])", r"\1", _row(math, 0))
    return " ".join(found.split())


def _row(node: LexborNode, depth: int) -> str:
    return "".join(_parts(node, depth)).replace("\0", "") or node.text().translate(_SIGNS)


def _parts(node: LexborNode, depth: int) -> list[str]:
    return [_one(child, depth + 1) for child in node.iter() if child.tag != "-comment"]


def _one(node: LexborNode, depth: int) -> str:
    tag, get = node.tag or "", node.attributes.get
    if tag in ("mi", "mn", "mo", "mtext", "ms") or depth > MAX_DEPTH:
        return _token(node, tag)
    if tag in ("annotation", "annotation-xml", "mphantom", "none"):
        return ""
    if tag == "mspace":
        return "\\ "
    if tag == "mprescripts":
        return "\0"
    parts = _parts(node, depth) or [node.text().strip().translate(_SIGNS)]
    if tag in _FORMS:
        return _form(node, tag, [*parts, "", "", ""])
    if tag == "msqrt":
        return f"\\sqrt{{{''.join(parts)}}}"
    if tag == "mfenced":
        signs = [
            (get(side, usual) or "").translate(_SIGNS) for side, usual in (("open", "("), ("close", ")"))
        ]
        return signs[0] + (get("separators", ",") or "")[:1].join(parts) + signs[1]
    if tag == "mtable":
        return f"\\begin{{matrix}}{' \\\\ '.join(parts)}\\end{{matrix}}"
    if tag in ("mtr", "mlabeledtr"):
        return " & ".join(parts)
    if tag == "mmultiscripts" and parts:
        split = parts.index("\0") if "\0" in parts else len(parts)
        before = _scripts(parts[split + 1 :])
        return ("{}" + before if before else "") + parts[0] + _scripts(parts[1:split])
    return "".join(parts[:1] if tag in ("maction", "semantics") else parts).replace("\0", "")


def _token(node: LexborNode, tag: str) -> str:
    text = node.text().strip()
    if tag in ("mtext", "ms"):
        return f"\\text{{{node.text()}}}" if text else "\\ "
    if _FUNCTIONS.fullmatch(text):
        return f"\\{text} "
    font = _FONTS.get(node.attributes.get("mathvariant") or "") or (
        "mathrm" if len(text) > 1 and text.isalpha() else ""
    )
    return f"\\{font}{{{text.translate(_SIGNS)}}}" if font else text.translate(_SIGNS)


def _form(node: LexborNode, tag: str, parts: list[str]) -> str:
    if tag == "mover" and (accent := _ACCENTS.get(node.text().strip()[-1:])):
        return f"\\{accent}{{{parts[0]}}}"
    if tag == "mfrac" and re.fullmatch(r"0[a-z]*", node.attributes.get("linethickness") or ""):
        return f"{{{parts[0]} \\atop {parts[1]}}}"
    if _FORMS[tag].startswith("{0}") and not _ONE_THING.fullmatch(parts[0]):
        parts[0] = f"{{{parts[0]}}}"
    return _FORMS[tag].format(*parts)


def _scripts(pairs: list[str]) -> str:
    return "".join(f"{'_^'[at % 2]}{{{script}}}" for at, script in enumerate(pairs) if script)
