"""The accessibility bus. Calls go out in batches, as a tree takes several for each node. Blocking."""

import time
from typing import Any, NamedTuple

from jeepney import DBusAddress, HeaderFields, Message, MessageType, new_method_call
from jeepney.io.blocking import open_dbus_connection

from pifoxd.toolkit.desktop.messages import App

PREFIX = "org.a11y.atspi."
ROOT_PATH = "/org/a11y/atspi/accessible/root"
ANSWER_SECONDS = 5
BATCH = 200


class Node(NamedTuple):
    bus: str
    path: str


class Silent(Exception):
    """An application does not answer."""


def method(node: Node, name: str, signature: str | None = None, *arguments: object) -> Message:
    """`name` is like `Accessible.GetState`."""
    interface, _, member = name.partition(".")
    return new_method_call(DBusAddress(node.path, node.bus, PREFIX + interface), member, signature, arguments)


def attribute(node: Node, name: str) -> Message:
    interface, _, member = name.partition(".")
    address = DBusAddress(node.path, node.bus, "org.freedesktop.DBus.Properties")
    return new_method_call(address, "Get", "ss", (PREFIX + interface, member))


class Bus:
    def __init__(self, session_bus: str) -> None:
        with open_dbus_connection(session_bus) as session:
            asking = new_method_call(
                DBusAddress("/org/a11y/bus", "org.a11y.Bus", "org.a11y.Bus"), "GetAddress"
            )
            reply = session.send_and_get_reply(asking, timeout=30)
        if reply.header.message_type is MessageType.error:
            raise OSError("there is no accessibility bus; install at-spi2-core")
        self._connection = open_dbus_connection(reply.body[0])
        self._apps: dict[str, App] = {}

    def ask(self, call: Message) -> Any:
        return self.ask_all([call])[0]

    def ask_all(self, calls: list[Message], seconds: float = ANSWER_SECONDS) -> list[Any]:
        """Each call's value, or None where it failed, as when its node has gone."""
        answers: list[Any] = [None] * len(calls)
        for start in range(0, len(calls), BATCH):
            waiting = {}
            for at, call in enumerate(calls[start : start + BATCH], start):
                waiting[serial := next(self._connection.outgoing_serial)] = at
                self._connection.send(call, serial)
            deadline = time.monotonic() + seconds
            while waiting:
                try:
                    reply = self._connection.receive(timeout=max(deadline - time.monotonic(), 0))
                except TimeoutError:
                    raise Silent from None
                place = waiting.pop(reply.header.fields.get(HeaderFields.reply_serial), None)
                if place is not None and reply.header.message_type is MessageType.method_return:
                    answers[place] = _value(reply)
        return answers

    def apps(self) -> list[App]:
        registry = Node("org.a11y.atspi.Registry", ROOT_PATH)
        buses = [bus for bus, _ in self.ask_all([method(registry, "Accessible.GetChildren")], 30)[0] or ()]
        daemon = DBusAddress("/org/freedesktop/DBus", "org.freedesktop.DBus", "org.freedesktop.DBus")
        for bus in buses:
            if bus not in self._apps:
                try:
                    owner = new_method_call(daemon, "GetConnectionUnixProcessID", "s", (bus,))
                    name, pid = self.ask_all([attribute(Node(bus, ROOT_PATH), "Accessible.Name"), owner], 1)
                except Silent:
                    continue  # It must not hold up the others.
                if name and pid:
                    self._apps[bus] = App(name, pid, bus)
        return [self._apps[bus] for bus in buses if bus in self._apps]


def _value(reply: Message) -> Any:
    if len(reply.body) != 1:
        return reply.body
    return reply.body[0][1] if reply.header.fields[HeaderFields.signature] == "v" else reply.body[0]
