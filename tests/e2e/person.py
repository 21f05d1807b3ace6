"""A person at the live view, in a real browser that is not the one whose tabs they watch."""

from tests.rig import Tab, wait_for


class Person:
    def __init__(self, client, url):
        self.tab = Tab(client, url)

    def sees(self, words):
        return wait_for(lambda: words in (text := self.tab.js("document.body.innerText")) and text)

    def presses(self, name):
        self.sees(name)
        self.tab.call("click", selector=f"text={name}", view="none")

    def takes_over(self):
        self.presses("Take over")
        self.sees("You have this tab")

    def colour_at(self, x, y):
        pixel = f"picture.getContext('2d').getImageData({x}, {y}, 1, 1).data"
        return [round(part / 255) for part in self.tab.js(f"[...{pixel}]")]

    def sees_colour(self, red, green, blue):
        wait_for(lambda: self.colour_at(5, 5) == [red, green, blue, 1])

    def clicks(self, x, y):
        """At a point of the watched page."""
        scale = self.tab.js("picture.clientWidth / picture.width")
        self.tab.call(
            "act",
            steps=[{"action": "click", "selector": "#picture", "x": x * scale, "y": y * scale}],
            view="none",
        )

    def types(self, *keys):
        self.tab.call("act", steps=[{"action": "press", "text": key} for key in keys], view="none")

    def pastes(self, text):
        self.tab.js(f"document.execCommand('insertText', false, {text!r})")
