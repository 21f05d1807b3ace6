"""What PiFox changes in its copy of Camoufox. Files are replaced, never edited, as they may be links to a user's."""

from pathlib import Path
from xml.sax.saxutils import escape

from pifoxd.common import files
from pifoxd.supervisor.setup import layout

_START = "\n// ---- PiFox\n"
_UNSANDBOXED = 'pref("general.config.sandbox_enabled", false);\n'


def apply(folder: Path) -> None:
    """Mends the Camoufox in `folder`, in place of any earlier mends."""
    resources = folder / "Camoufox.app/Contents/Resources" if layout.MAC else folder
    # On macOS, a user's own application is linked whole, as its parts are signed together.
    if not (folder / "Camoufox.app").is_symlink():
        _append(resources, "camoufox.cfg", layout.MENDS.read_text("utf-8"))
        _append(resources, "defaults/pref/local-settings.js", _UNSANDBOXED)
        _offer_fonts(resources)
    (folder / layout.mended_marker()).touch()


def _append(root: Path, name: str, text: str) -> None:
    if (root / name).is_file():
        original = (root / name).read_text("utf-8").partition(_START)[0]
        _replace(root, name, original + _START + text)


def _offer_fonts(root: Path) -> None:
    """camoufox-js looks for the font settings under another name than the bundle gives them."""
    for settings in root.glob("fontconfig*/linux/fonts.conf"):
        # They name the fonts relative to the working folder, which is not the browser's.
        fonts = f"<dir>{escape(str(root / 'fonts'))}</dir>"
        text = settings.read_text("utf-8").replace('<dir prefix="cwd">fonts</dir>', fonts)
        _replace(root, "fontconfig/lin/fonts.conf", text)


def _replace(root: Path, name: str, text: str) -> None:
    """Each linked folder on the way becomes a real one that links to the same entries."""
    folder = root
    for part in Path(name).parent.parts:
        folder /= part
        if folder.is_symlink():
            entries = list(folder.resolve().iterdir())
            folder.unlink()
            folder.mkdir()
            for entry in entries:
                (folder / entry.name).symlink_to(entry)
    files.write(root / name, text.encode())
