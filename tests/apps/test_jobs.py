"""Jobs in real applications, with no selector, script, screenshot or added wait, judged by the application's state."""

import base64
import json
from itertools import count

import pytest
from PIL import Image

from tests.apps.agent import Agent
from tests.apps.applications import PASSWORD, USER
from tests.rig import wait_for

pytestmark = pytest.mark.apps
CODE = 'def total(items):\n    if not items:\n        return [\n            0,\n        ]\n\n    return sum(items)  # "é"\n'
LONG = "".join(f"value_{n} = {n}\n" for n in range(1, 601))
NUMBERS = count(1)


@pytest.fixture
def visit(client, record_property):
    """Opens an address, and signs in if that is asked for."""
    agents = []

    def start(url):
        agents.append(agent := Agent(client, url))
        if "password" in agent.last:
            agent.do(
                ("type", 'textbox "Username', USER),
                ("type", 'textbox "Password', PASSWORD),
                ("press", None, "Enter"),
            )
        return agent

    yield start
    results = [text for agent in agents for text in agent.results]
    record_property("figure", f"{len(results)} calls, {sum(len(text.encode()) for text in results):,} bytes")
    print(*results, sep="\n\n")


@pytest.fixture
def repository(gitea):
    name = f"shop{next(NUMBERS)}"
    gitea.api("/user/repos", name=name, auto_init=True, issue_labels="Default", private=True)
    return f"/{USER}/{name}"


def in_gitea(visit, gitea, path):
    agent = visit(f"{gitea.url}/user/login")
    agent.call("navigate", url=gitea.url + path)
    return agent


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def test_gitea_make_a_repository(visit, gitea):
    agent, name = visit(f"{gitea.url}/repo/create"), f"new{next(NUMBERS)}"
    agent.do(
        ("type", '"Repository Name"', name),
        ("check", '"Make repository private"'),
        ("select", 'combobox "Issue Labels"', "Default"),
        ("select", 'combobox ".gitignore"', {"values": ["Python", "Go"]}),
        ("select", 'combobox "License"', "MIT"),
        ("click", 'button "Create Repository"'),
    )
    path = f"/repos/{USER}/{name}"
    assert gitea.api(path)["private"]
    assert "MIT License" in gitea.api(f"{path}/raw/LICENSE")
    assert {"# ---> Python", "# ---> Go"} <= set(gitea.api(f"{path}/raw/.gitignore").split("\n"))
    assert len(gitea.api(f"{path}/labels")) == 7


def test_gitea_open_a_labelled_issue(visit, gitea, repository):
    agent, body = in_gitea(visit, gitea, f"{repository}/issues/new"), "Steps:\n- open\n- pay\n\nThanks"
    agent.do(
        ("type", 'textbox "Title"', "Sum is wrong"),
        ("type", '"Leave a comment"', body),
        ("select", '= "Labels"', {"values": ["bug", "question"]}),
        ("click", 'button "Create Issue"'),
    )
    issue = gitea.api(f"/repos{repository}/issues/1")
    assert (issue["body"].replace("\r", ""), [label["name"] for label in issue["labels"]]) == (
        body,
        ["bug", "question"],
    )


def test_gitea_comment_then_edit_by_the_menu(visit, gitea, repository):
    gitea.api(f"/repos{repository}/issues", title="Slow", body="It is slow")
    agent = in_gitea(visit, gitea, f"{repository}/issues/1")
    agent.do(("type", '"Leave a comment"', "Seen here too"), ("click", 'button "Comment"'))
    agent.click('hint "context-dropdown"')
    agent.click('menuitem "Edit"')
    agent.do(("type", '= "It is slow"', "It is very slow"), ("click", 'button "Save"'))
    assert "It is very slow" in agent.last
    assert gitea.api(f"/repos{repository}/issues/1")["body"] == "It is very slow"
    assert [one["body"] for one in gitea.api(f"/repos{repository}/issues/1/comments")] == ["Seen here too"]


def test_gitea_commit_a_file_from_its_editor(visit, gitea, repository):
    agent = in_gitea(visit, gitea, repository)
    agent.click('"Add File"')
    agent.click('"New File"')
    agent.do(
        ("type", '"Name your file', "total.py"),
        ("type", '"Editor content', CODE),
        ("click", 'button "Commit Changes"'),
    )
    assert gitea.api(f"/repos{repository}/raw/total.py") == CODE


def test_gitea_read_a_pull_request_and_merge_it(visit, gitea, repository):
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
    agent = in_gitea(visit, gitea, f"{repository}/pulls/1/files")
    assert '- |     if not items:"' in agent.last
    assert '+ |     if items == []:"' in agent.last
    agent.click('link "Conversation')
    agent.click('button "Create merge commit"')
    agent.click('button "Create merge commit"')
    assert gitea.api(f"{api}/pulls/1")["merged"]


def test_wagtail_write_and_publish_a_story(visit, wagtail):
    agent, title = visit(f"{wagtail.url}/admin/pages/add/home/story/3/"), f"Story {next(NUMBERS)}"
    agent.do(
        ("type", 'textbox "Title', title),
        ("type", 'textbox "Day"', "2031-03-04"),
        ("type", "DraftEditor", "First line\nSecond line"),
        ("click", '"More actions"'),
    )
    agent.click('button "Publish"')
    live, day, body = wagtail.ask(f"Story.objects.values_list('live', 'day', 'body').get(title='{title}')")
    assert (live, day) == (True, "2031-03-04")
    assert [part.rpartition(">")[2] for part in body.split("</p>")] == ["First line", "Second line", ""]


def test_wagtail_add_a_user(visit, wagtail):
    agent, name = visit(f"{wagtail.url}/admin/"), f"editor{next(NUMBERS)}"
    agent.click('button "Settings"')
    agent.click('link "Users"')
    agent.click('link "Add a user"')
    fields = {"Username": name, "Email": f"{name}@example.test", "First Name": "A", "Last Name": "B"}
    passwords = [("type", f'textbox "Password{which}', "quince-jam-77") for which in ("*", " confirmation")]
    agent.do(
        *(("type", f'textbox "{label}', text) for label, text in fields.items()),
        *passwords,
        ("click", 'tab "Roles"'),
    )
    agent.do(("check", '"Editors"'), ("click", 'button "Create"'))
    assert wagtail.ask(f"[group.name for group in User.objects.get(username='{name}').groups.all()]") == [
        "Editors"
    ]


def test_wagtail_upload_an_image(visit, wagtail, tmp_path):
    name = f"kite{next(NUMBERS)}"
    Image.effect_noise((80, 60), 50).save(tmp_path / f"{name}.png")
    agent = visit(f"{wagtail.url}/admin/images/multiple/add/")
    agent.do(("upload", "file ", f"{name}.png"))
    agent.do(("type", 'textbox "Title', f"Red {name}"), ("click", 'button "Update"'))
    assert wagtail.ask(f"Image.objects.filter(title='Red {name}').count()") == 1


def test_wagtail_redirect_to_a_chosen_page(visit, wagtail):
    agent, path = visit(f"{wagtail.url}/admin/redirects/add/"), f"/old{next(NUMBERS)}"
    agent.do(("type", 'textbox "Redirect from', path), ("click", '"Choose a page"'))
    agent.click('link "Home"')
    agent.click('button "Create"')
    assert wagtail.ask(f"Redirect.objects.get(old_path='{path}').redirect_page_id") == 3


@pytest.fixture
def lab(visit, jupyter):
    """Opens JupyterLab on a new folder with these files."""

    def start(**files):
        folder = jupyter.files / "work" / f"job{next(NUMBERS)}"
        folder.mkdir()
        for name, text in files.items():
            (folder / f"{name}.py").write_text(text)
        return visit(f"{jupyter.url}/lab/workspaces/{folder.name}/tree/{folder.name}"), folder

    return start


def test_jupyter_edit_and_save_a_file(lab):
    agent, folder = lab(first="a = 1\n", second="b = 2\n")
    agent.do(("double_click", 'second.py" ['))
    agent.do(("type", '= "b = 2"', CODE), ("press", None, "Control+s"))
    assert (folder / "second.py").read_text() == CODE


def test_jupyter_read_a_long_file_and_add_to_it(lab):
    agent, folder = lab(long=LONG)
    assert "only lines 1 to" in agent.do(("double_click", 'long.py" ['))
    assert LONG in agent.call("read", ref=agent.ref('= "value_1 '))
    agent.do(("type", '= "value_1 ', {"text": "end = 0\n", "append": True}), ("press", None, "Control+s"))
    assert (folder / "long.py").read_text() == f"{LONG}end = 0\n"


def test_jupyter_rename_a_file_by_its_menu(lab):
    agent, folder = lab(first="", second="")
    agent.do(("right_click", 'second.py" ['))
    agent.click('menuitem "Rename')
    agent.do(("type", '= "second.py"', "third.py"), ("press", None, "Enter"))
    assert sorted(path.name for path in folder.glob("*.py")) == ["first.py", "third.py"]


def test_jupyter_run_a_cell_and_save_the_notebook(lab):
    agent, folder = lab()
    source = "for n in range(2):\n    print(n * 21 + 21)"
    agent.click('in "Notebook"')
    agent.do(("type", 'hint "cm-content', source), ("press", None, "Shift+Enter"))
    agent.press("Control+s")
    agent.click('button "Rename')
    cell = json.loads((folder / "Untitled.ipynb").read_text())["cells"][0]
    assert "".join(cell["source"]) == source


@pytest.fixture
def workbench(visit, code_server):
    def start(**files):
        folder = code_server.files / "work" / f"job{next(NUMBERS)}"
        folder.mkdir()
        for name, text in files.items():
            (folder / f"{name}.txt").write_text(text)
        return visit(f"{code_server.url}/?folder={folder}"), folder

    return start


def test_code_server_edit_and_save_a_file(workbench):
    agent, folder = workbench(main="old\n")
    agent.click('treeitem "main.txt"')
    agent.do(("type", 'textbox "main.txt', CODE), ("press", None, "Control+s"))
    assert wait_for(lambda: (folder / "main.txt").read_text() == CODE, 5)


def test_code_server_read_a_long_file(workbench):
    agent, _ = workbench(long=LONG)
    agent.click('treeitem "long.txt"')
    assert LONG in agent.call("read", ref=agent.ref('textbox "long.txt'))


def test_code_server_make_a_file(workbench):
    agent, folder = workbench(main="")
    agent.do(("hover", 'treeitem "main.txt"'))
    agent.click('button "New File..."')
    agent.do(("type", 'textbox "Type file name', "notes.md"), ("press", None, "Enter"))
    agent.do(("type", 'textbox "notes.md', "- one\n- two\n"), ("press", None, "Control+s"))
    assert wait_for(lambda: (folder / "notes.md").read_text() == "- one\n- two\n", 5)


def test_code_server_run_a_command_from_the_palette(workbench):
    agent, folder = workbench(main="pear\napple\nfig")
    agent.click('treeitem "main.txt"')
    agent.do(("press", 'textbox "main.txt', "Control+a"), ("press", None, "F1"))
    agent.do(("type", '= ">"', ">sort lines"))
    agent.do(("click", 'option "Sort Lines Ascending'), ("press", None, "Control+s"))
    assert wait_for(lambda: (folder / "main.txt").read_text() == "apple\nfig\npear", 5)
