"""Jobs in real applications, with no selector, script, screenshot or added wait, judged by the application's state.

Each sets its scene, has `work(url, way, **task)` do the job, and checks. tests/bench/jobs.py runs them with a `work`
of its own, which for a peer takes the peer's way: `task` is what that way is told.
"""

import base64
import json
import os
from itertools import count

import pytest
from PIL import Image

from tests.apps.agent import Agent
from tests.apps.applications import USER
from tests.rig import wait_for

pytestmark = pytest.mark.apps
CODE = 'def total(items):\n    if not items:\n        return [\n            0,\n        ]\n\n    return sum(items)  # "é"\n'
LONG = "".join(f"value_{n} = {n}\n" for n in range(1, 601))
NUMBERS = count(1)


@pytest.fixture
def work(client, record_property):
    agent = Agent(client)

    def run(url, way, **_):
        agent.visit(url)
        return way(agent)

    yield run
    size = sum(len(text.encode()) for text in agent.results)
    record_property("figure", f"{len(agent.results)} calls, {size:,} bytes")
    print(*agent.results, sep="\n\n")


def new_repository(gitea):
    name = f"shop{next(NUMBERS)}"
    gitea.api("/user/repos", name=name, auto_init=True, issue_labels="Default", private=True)
    return f"/{USER}/{name}"


def in_gitea(gitea, path):
    return f"{gitea.url}/user/login?redirect_to={path}"


def new_folder(application, suffix, **files):
    folder = application.files / "work" / f"job{next(NUMBERS)}"
    folder.mkdir()
    for name, text in files.items():
        (folder / f"{name}{suffix}").write_text(text)
    return folder


def lab(jupyter, **files):
    folder = new_folder(jupyter, ".py", **files)
    return f"{jupyter.url}/lab/workspaces/{folder.name}/tree/{folder.name}", folder


def workbench(code_server, **files):
    folder = new_folder(code_server, ".txt", **files)
    return f"{code_server.url}/?folder={folder}", folder


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def test_gitea_make_a_repository(work, gitea):
    def way(agent):
        agent.do(
            ("type", '"Repository Name"', name),
            ("check", '"Make repository private"'),
            ("select", 'combobox "Issue Labels"', "Default"),
            ("select", 'combobox ".gitignore"', {"values": ["Python", "Go"]}),
            ("select", 'combobox "License"', "MIT"),
            ("click", 'button "Create Repository"'),
        )

    name = f"new{next(NUMBERS)}"
    work(f"{gitea.url}/repo/create", way, name=name)
    path = f"/repos/{USER}/{name}"
    assert gitea.api(path)["private"]
    assert "MIT License" in gitea.api(f"{path}/raw/LICENSE")
    assert {"# ---> Python", "# ---> Go"} <= set(gitea.api(f"{path}/raw/.gitignore").split("\n"))
    assert len(gitea.api(f"{path}/labels")) == 7


def test_gitea_open_a_labelled_issue(work, gitea):
    def way(agent):
        agent.do(
            ("type", 'textbox "Title"', "Sum is wrong"),
            ("type", '"Leave a comment"', body),
            ("select", '= "Labels"', {"values": ["bug", "question"]}),
            ("click", 'button "Create Issue"'),
        )

    repository, body = new_repository(gitea), "Steps:\n- open\n- pay\n\nThanks"
    work(in_gitea(gitea, f"{repository}/issues/new"), way, body=body)
    issue = gitea.api(f"/repos{repository}/issues/1")
    assert issue["body"].replace("\r", "") == body
    assert [label["name"] for label in issue["labels"]] == ["bug", "question"]


def test_gitea_comment_then_edit_by_the_menu(work, gitea):
    def way(agent):
        agent.do(("type", '"Leave a comment"', "Seen here too"), ("click", 'button "Comment"'))
        agent.click('hint "context-dropdown"')
        agent.click('menuitem "Edit"')
        agent.do(("type", '= "It is slow"', "It is very slow"), ("click", 'button "Save"'))
        assert "It is very slow" in agent.last

    repository = new_repository(gitea)
    gitea.api(f"/repos{repository}/issues", title="Slow", body="It is slow")
    work(in_gitea(gitea, f"{repository}/issues/1"), way)
    assert gitea.api(f"/repos{repository}/issues/1")["body"] == "It is very slow"
    assert [one["body"] for one in gitea.api(f"/repos{repository}/issues/1/comments")] == ["Seen here too"]


def test_gitea_commit_a_file_from_its_editor(work, gitea):
    def way(agent):
        agent.click('"Add File"')
        agent.click('"New File"')
        agent.do(
            ("type", '"Name your file', "total.py"),
            ("type", '"Editor content', CODE),
            ("click", 'button "Commit Changes"'),
        )

    repository = new_repository(gitea)
    work(in_gitea(gitea, repository), way, code=CODE)
    assert gitea.api(f"/repos{repository}/raw/total.py") == CODE


def test_gitea_read_a_pull_request_and_merge_it(work, gitea):
    def way(agent):
        seen = agent.last
        assert '- |     if not items:"' in seen
        assert '+ |     if items == []:"' in seen
        agent.click('link "Conversation')
        agent.click('button "Create merge commit"')
        agent.click('button "Create merge commit"')
        return seen

    repository = new_repository(gitea)
    api = f"/repos{repository}"
    sha = gitea.api(f"{api}/contents/total.py", content=encoded(CODE))["content"]["sha"]
    change = {
        "operation": "update",
        "path": "total.py",
        "sha": sha,
        "content": encoded(CODE.replace("not items", "items == []")),
    }
    gitea.api(f"{api}/contents", files=[change], new_branch="mend")
    gitea.api(f"{api}/pulls", head="mend", base="main", title="Mend")
    wait_for(lambda: gitea.api(f"{api}/pulls/1")["mergeable"])
    seen = work(in_gitea(gitea, f"{repository}/pulls/1/files"), way)
    assert "if not items:" in seen
    assert "if items == []:" in seen
    assert gitea.api(f"{api}/pulls/1")["merged"]


def test_wagtail_write_and_publish_a_story(work, wagtail):
    def way(agent):
        agent.do(
            ("type", 'textbox "Title', title),
            ("type", 'textbox "Day"', "2031-03-04"),
            ("type", "DraftEditor", "First line\nSecond line"),
            ("click", '"More actions"'),
        )
        agent.click('button "Publish"')

    title = f"Story {next(NUMBERS)}"
    work(f"{wagtail.url}/admin/pages/add/home/story/3/", way, title=title)
    live, day, body = wagtail.ask(f"Story.objects.values_list('live', 'day', 'body').get(title='{title}')")
    assert (live, day) == (True, "2031-03-04")
    assert [part.rpartition(">")[2] for part in body.split("</p>")] == ["First line", "Second line", ""]


def test_wagtail_add_a_user(work, wagtail):
    def way(agent):
        agent.click('button "Settings"')
        agent.click('link "Users"')
        agent.click('link "Add a user"')
        passwords = [("type", f'textbox "Password{which}', password) for which in ("*", " confirmation")]
        agent.do(
            *(("type", f'textbox "{label}', text) for label, text in fields.items()),
            *passwords,
            ("click", 'tab "Roles"'),
        )
        agent.do(("check", '"Editors"'), ("click", 'button "Create"'))

    name, password = f"editor{next(NUMBERS)}", "quince-jam-77"
    fields = {"Username": name, "Email": f"{name}@example.test", "First Name": "A", "Last Name": "B"}
    work(f"{wagtail.url}/admin/", way, fields=fields, password=password)
    groups = wagtail.ask(f"[group.name for group in User.objects.get(username='{name}').groups.all()]")
    assert groups == ["Editors"]


def test_wagtail_upload_an_image(work, wagtail, tmp_path):
    def way(agent):
        agent.do(("upload", "file ", file.name))
        agent.do(("type", 'textbox "Title', title), ("click", 'button "Update"'))

    file = tmp_path / f"kite{next(NUMBERS)}.png"
    title = f"Red {file.stem}"
    Image.frombytes("L", (80, 60), os.urandom(80 * 60)).save(file)
    work(f"{wagtail.url}/admin/images/multiple/add/", way, file=file, title=title)
    assert wagtail.ask(f"Image.objects.filter(title='{title}').count()") == 1


def test_wagtail_redirect_to_a_chosen_page(work, wagtail):
    def way(agent):
        agent.do(("type", 'textbox "Redirect from', path), ("click", '"Choose a page"'))
        agent.click('link "Home"')
        agent.click('button "Create"')

    path = f"/old{next(NUMBERS)}"
    work(f"{wagtail.url}/admin/redirects/add/", way, path=path)
    assert wagtail.ask(f"Redirect.objects.get(old_path='{path}').redirect_page_id") == 3


def test_jupyter_edit_and_save_a_file(work, jupyter):
    def way(agent):
        agent.do(("double_click", 'second.py" ['))
        agent.do(("type", '= "b = 2"', CODE), ("press", None, "Control+s"))

    url, folder = lab(jupyter, first="a = 1\n", second="b = 2\n")
    work(url, way, code=CODE)
    assert (folder / "second.py").read_text() == CODE


def test_jupyter_read_a_long_file_and_add_to_it(work, jupyter):
    def way(agent):
        assert "only lines 1 to" in agent.do(("double_click", 'long.py" ['))
        seen = agent.call("read", ref=agent.ref('= "value_1 '))
        agent.do(("type", '= "value_1 ', {"text": "end = 0\n", "append": True}), ("press", None, "Control+s"))
        return seen

    url, folder = lab(jupyter, long=LONG)
    assert LONG in work(url, way)
    assert (folder / "long.py").read_text() == f"{LONG}end = 0\n"


def test_jupyter_rename_a_file_by_its_menu(work, jupyter):
    def way(agent):
        agent.do(("right_click", 'second.py" ['))
        agent.click('menuitem "Rename')
        agent.do(("type", '= "second.py"', "third.py"), ("press", None, "Enter"))

    url, folder = lab(jupyter, first="", second="")
    work(url, way)
    assert sorted(path.name for path in folder.glob("*.py")) == ["first.py", "third.py"]


def test_jupyter_run_a_cell_and_save_the_notebook(work, jupyter):
    def way(agent):
        agent.click('in "Notebook"')
        agent.do(("type", 'hint "cm-content', source), ("press", None, "Shift+Enter"))
        agent.press("Control+s")
        agent.click('button "Rename')

    url, folder = lab(jupyter)
    source = "for n in range(2):\n    print(n * 21 + 21)"
    work(url, way, source=source)
    cell = json.loads((folder / "Untitled.ipynb").read_text())["cells"][0]
    assert "".join(cell["source"]) == source


def test_code_server_edit_and_save_a_file(work, code_server):
    def way(agent):
        agent.click('treeitem "main.txt"')
        agent.do(("type", 'textbox "main.txt', CODE), ("press", None, "Control+s"))

    url, folder = workbench(code_server, main="old\n")
    work(url, way, code=CODE)
    assert wait_for(lambda: (folder / "main.txt").read_text() == CODE, 5)


def test_code_server_read_a_long_file(work, code_server):
    def way(agent):
        agent.click('treeitem "long.txt"')
        return agent.call("read", ref=agent.ref('textbox "long.txt'))

    url, _ = workbench(code_server, long=LONG)
    assert LONG in work(url, way)


def test_code_server_make_a_file(work, code_server):
    def way(agent):
        agent.do(("hover", 'treeitem "main.txt"'))
        agent.click('button "New File..."')
        agent.do(("type", 'textbox "Type file name', "notes.md"), ("press", None, "Enter"))
        agent.do(("type", 'textbox "notes.md', text), ("press", None, "Control+s"))

    url, folder = workbench(code_server, main="")
    text = "- one\n- two\n"
    work(url, way, text=text)
    assert wait_for(lambda: (folder / "notes.md").read_text() == text, 5)


def test_code_server_run_a_command_from_the_palette(work, code_server):
    def way(agent):
        agent.click('treeitem "main.txt"')
        agent.do(("press", 'textbox "main.txt', "Control+a"), ("press", None, "F1"))
        agent.do(("type", '= ">"', ">sort lines"))
        agent.do(("click", 'option "Sort Lines Ascending'), ("press", None, "Control+s"))

    url, folder = workbench(code_server, main="pear\napple\nfig")
    work(url, way)
    assert wait_for(lambda: (folder / "main.txt").read_text() == "apple\nfig\npear", 5)
