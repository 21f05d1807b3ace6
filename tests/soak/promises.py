"""What the soak's calls and the site's own records must agree on."""

import re
from bisect import bisect_left
from collections import defaultdict

from tests.soak.desk import DEFAULT

# A success that says one of these has told the agent that the effect is not known yet.
DOUBT = re.compile(r"still open|still loading|is busy|failed:|did not load|no result|no view")
SHOWN = {
    "session cookie": r"Signed in (\d+)",
    "local storage": r"Signed in (\d+)",
    "IndexedDB": r"Signed in (\d+)",
    "rotating token": r", token (\d+)",
}


def of_calls(calls, desk):
    """For each promise, what broke it."""
    paid, paying = desk.payments, [call for call in calls if call["token"]]
    return {
        "No action ran twice": [token for token, times in paid.items() if times > 1 and token != DEFAULT],
        "No form was sent with its defaults": [DEFAULT] * paid[DEFAULT],
        "No action ran that was said to have failed": [
            call
            for call in paying
            if call["code"] not in ("ok", "outcome_unknown", "script_error")
            and "may still run" not in call["text"]
            and paid[call["token"]]
        ],
        "Each success was paid": [call for call in successes(calls) if not paid[call["token"]]],
        "No reply went to the wrong session": [
            call for call in calls if {*re.findall(r"\bw\d\d\b", call["text"])} - {call["who"]}
        ],
        "No tab was lost": [call for call in calls if call["code"] == "no_such_tab"],
        "No call met an internal error": [call for call in calls if call["code"] == "internal"],
        **{
            f"No {kind} was lost once a result had shown it": [
                f"{who} came with {found} after {shown}, at {at:.1f}"
                for at, who, found, shown in visits_after_results(calls, desk, kind)
                if found < shown
            ]
            for kind in SHOWN
        },
    }


def successes(calls):
    return [
        call for call in calls if call["token"] and call["code"] == "ok" and not DOUBT.search(call["text"])
    ]


def visits_after_results(calls, desk, kind):
    """Each with the number that it came with, and the last that a result had shown by then."""
    shown = defaultdict(list)
    for call in sorted(calls, key=lambda call: call["ended"]):
        if numbers := re.findall(SHOWN[kind], call["text"]):
            shown[call["who"]].append((call["ended"], max(map(int, numbers))))
    for at, who, its_kind, found in desk.visits:
        if its_kind == kind and (place := bisect_left(shown[who], (at,))):
            yield at, who, found, shown[who][place - 1][1]
