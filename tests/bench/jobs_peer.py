"""agent-browser's way through each job of tests/apps/test_jobs.py, as its manual teaches.

Elements are named by a ref or a text that the job's results or its task gave. The scripts in waits would suit any site:
`--load load` may answer for the page that a click is leaving, and `networkidle` never comes in Gitea or code-server.
A job ends on a wait, with no look at the outcome, though PiFox's last result has one.
"""

import re
import time

from tests.apps.applications import PASSWORD, USER

LOOK = ["snapshot", "-i", "--delta"]
FULL = ["snapshot", "-i"]  # for where a delta, which is JSON, is the longer
TALL = [
    "set",
    "viewport",
    "1280",
    "12000",
]  # Editors draw only the lines in view, and `clipboard read` is denied.
QUIET = ["wait", "--load", "networkidle"]
TYPING = ["wait", "--fn", "(e => e.matches(':read-write') || !!e.editContext)(document.activeElement)"]
ENTER, ALL, SAVE = (["press", key] for key in ("Enter", "Control+a", "Control+s"))


def new_page():
    return [
        "wait",
        "--fn",
        f"performance.timeOrigin > {time.time() * 1000} && document.readyState == 'complete'",
    ]


def shown(text):
    return ["wait", "--text", text]


def insert(text):
    return ["keyboard", "inserttext", text]


def paste(text):
    """Monaco indents anew what `fill` and `inserttext` give it."""
    return ["clipboard", "write", text], ["clipboard", "paste"]


def gone(text):
    return ["wait", "--fn", f"!document.body.innerText.includes({text!r})"]


class Peer:
    def __init__(self, batch):
        self._batch = batch
        self._lines = []

    def do(self, *commands):
        text = self._batch(*commands)
        self._lines = text.replace('\\"', '"').split("\n") + (
            [] if "timeOrigin" in str(commands) else self._lines
        )
        return text

    def ref(self, pattern):
        """The ref on the newest line that matches. While there is none, it looks again, a few times."""
        for _ in range(5):
            for line in self._lines:
                if re.search(pattern, line) and (found := re.search(r"ref=(e\d+)", line)):
                    return f"@{found[1]}"
            self.do(["wait", "500"], LOOK)
        raise AssertionError(f"no ref for {pattern!r}")

    def on(self, action, pattern, *more):
        return [action, self.ref(pattern), *more]

    def click(self, pattern):
        return self.on("click", pattern)

    def by_key(self, pattern, key):
        """For an element that `click` and `check` refuse as covered, by a `::before` or a fading backdrop."""
        return self.on("focus", pattern), ["press", key]

    def fill(self, name, text):
        return self.on("fill", f'textbox "{name}', "--", text)

    def sign_in(self, url, *then):
        self.do(["open", url], LOOK)
        return self.do(
            self.fill("Username", USER), self.fill("Password", PASSWORD), ENTER, new_page(), *then, LOOK
        )

    def visit(self, url, text):
        self.do(["open", url], shown(text), LOOK)


def gitea_make_a_repository(peer, url, name):
    def choose(box, text):
        """`select` finds no options in Gitea's lists."""
        return ["type", box, text], ["wait", "200"], ENTER

    page = peer.sign_in(url)
    *_, labels, ignore, licence = re.findall(r"combobox .*ref=(e\d+)\]$", page, re.MULTILINE)
    peer.do(
        peer.fill("Repository Name", name),
        peer.on("check", "Make repository private"),
        *choose(f"@{labels}", "Default"),
        *choose(f"@{ignore}", "Python"),
        *choose(f"@{ignore}", "Go"),
        *choose(f"@{licence}", "MIT"),
        peer.click('button "Create Repository"'),
        new_page(),
    )


def gitea_open_a_labelled_issue(peer, url, body):
    peer.sign_in(url)
    peer.do(
        peer.fill("Title", "Sum is wrong"),
        peer.fill("Leave a comment", body),
        peer.click("combobox.*: Labels"),
        *(["find", "text", label, "click"] for label in ("bug", "question")),
        peer.click('button "Create Issue"'),
        new_page(),
    )


def gitea_comment_then_edit_by_the_menu(peer, url):
    peer.sign_in(url)
    peer.do(peer.fill("Leave a comment", "Seen here too"), peer.click('button "Comment"'), new_page(), LOOK)
    menu = peer.ref('menu "Copy Link')
    peer.do(["click", menu], ["find", "role", "menuitem", "click", "--name", "Edit"], TYPING, FULL)
    peer.do(
        peer.on("fill", "textbox.*: It is slow", "It is very slow"),
        peer.click('button "Save"'),
        shown("It is very slow"),
    )


def gitea_commit_a_file_from_its_editor(peer, url, code):
    peer.sign_in(url)
    peer.do(peer.click('menu "Add File'), ["find", "text", "New File", "click"], new_page(), LOOK)
    peer.do(
        peer.fill("Name your file", "total.py"),
        peer.on("focus", 'textbox "Editor content'),
        *paste(code),
        peer.click('button "Commit Changes"'),
        new_page(),
    )


def gitea_read_a_pull_request_and_merge_it(peer, url):
    peer.sign_in(url)
    seen = peer.do(["get", "text", peer.ref("- main ")], peer.click('link "Conversation'), new_page(), LOOK)
    peer.do(peer.click('button "Create merge commit"'), LOOK)
    peer.do(peer.click('button "Create merge commit"'), new_page())
    return seen


def wagtail_write_and_publish_a_story(peer, url, title):
    peer.sign_in(url)
    peer.do(
        peer.fill("Title", title),
        peer.on("type", r"textbox \[", "First line\nSecond line"),
        peer.fill("Day", "2031-03-04"),
        ["wait", "200"],
        peer.click('textbox "Title'),  # shuts the calendar, which covers the button
        peer.click('"More actions"'),
        LOOK,
    )
    peer.do(peer.click('button "Publish"'), new_page())


def wagtail_add_a_user(peer, url, fields, password):
    peer.sign_in(url)
    peer.do(peer.click('button "Settings"'), FULL)
    peer.do(peer.click('link "Users"'), new_page(), LOOK)
    peer.do(peer.click('link "Add a user"'), new_page(), LOOK)
    fields = fields | {r"Password\*": password, "Password confirmation": password}
    peer.do(
        *(peer.fill(*field) for field in fields.items()),
        ["scroll", "up", "2000"],
        peer.click('tab "Roles"'),
        FULL,
    )
    peer.do(*peer.by_key('checkbox "Editors"', "Space"), peer.click('button "Create"'), new_page())


def wagtail_upload_an_image(peer, url, file, title):
    peer.sign_in(url)
    peer.do(peer.on("upload", "No file chosen", str(file)), QUIET, LOOK)
    peer.do(peer.fill("Title", title), peer.click('button "Update"'), gone("Description"))


def wagtail_redirect_to_a_chosen_page(peer, url, path):
    peer.sign_in(url)
    peer.do(peer.fill("Redirect from", path), peer.click('"Choose a page"'), shown("Home"), LOOK)
    peer.do(peer.click('link "Home"'), gone("Updated"), *peer.by_key('button "Create"', "Enter"), new_page())


def jupyter_edit_and_save_a_file(peer, url, code):
    peer.visit(url, "second.py")
    peer.do(peer.on("dblclick", "Name: second.py"), TYPING, ALL, insert(code), SAVE, QUIET)


def jupyter_read_a_long_file_and_add_to_it(peer, url):
    peer.visit(url, "long.py")
    seen = peer.do(
        TALL, peer.on("dblclick", "Name: long.py"), TYPING, ["wait", "200"], ["get", "text", ":focus"]
    )
    peer.do(["press", "Control+End"], insert("end = 0\n"), SAVE, QUIET)
    return seen


def jupyter_rename_a_file_by_its_menu(peer, url):
    peer.visit(url, "second.py")
    peer.do(peer.on("click", "Name: second.py", "--button", "right"), FULL)
    peer.do(peer.click('menuitem "Rename'), TYPING, ALL, insert("third.py"), ENTER, shown("third.py"))


def jupyter_run_a_cell_and_save_the_notebook(peer, url, source):
    peer.visit(url, "Notebook")
    peer.do(
        peer.click('button "Python 3'), QUIET, TYPING, insert(source), ["press", "Shift+Enter"], SAVE, FULL
    )
    peer.do(peer.click('button "Rename'), QUIET)


def code_server_edit_and_save_a_file(peer, url, code):
    peer.visit(url, "main.txt")
    peer.do(peer.on("dblclick", 'treeitem "main.txt"'), TYPING, ALL, *paste(code), SAVE)


def code_server_read_a_long_file(peer, url):
    peer.visit(url, "long.txt")
    seen = peer.do(TALL, peer.on("dblclick", 'treeitem "long.txt"'), TYPING, ["get", "text", "body"])
    return seen.replace("\xa0", " ")


def code_server_make_a_file(peer, url, text):
    peer.visit(url, "main.txt")
    peer.do(peer.on("hover", 'treeitem "main.txt"'), LOOK)
    peer.do(
        *peer.by_key('button "New File', "Enter"),
        TYPING,
        insert("notes.md"),
        ENTER,
        shown("notes.md"),
        TYPING,
        insert(text),
        SAVE,
    )


def code_server_run_a_command_from_the_palette(peer, url):
    peer.visit(url, "main.txt")
    peer.do(
        peer.on("dblclick", 'treeitem "main.txt"'),
        TYPING,
        ALL,
        ["press", "F1"],
        insert("sort lines"),
        shown("Sort Lines"),
        LOOK,
    )
    peer.do(peer.click('option "Sort Lines Ascending'), SAVE)
