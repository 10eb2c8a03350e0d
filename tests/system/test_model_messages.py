"""Random histories of conversations, compared with a model that keeps them in lists."""

import random
from dataclasses import dataclass, field

import pytest

from harness.messages import Device, history_of, inbox, try_send, try_start


@dataclass
class Chat:
    members: set
    is_pair: bool
    log: list = field(default_factory=list)  # each has an author, a text and who may read it
    read: dict = field(default_factory=dict)

    def add(self, author, text, readers=()):
        self.log.append({"by": author, "text": text, "readers": self.members | set(readers)})


class Model:
    def __init__(self, stack, users, chance):
        self.stack, self.users, self.chance = stack, users, chance
        self.chats, self.latest, self.blocks, self.suspended = {}, [], set(), set()
        self.devices = {name: Device(name) for name in users}

    def bump(self, id):
        self.latest = [id, *(each for each in self.latest if each != id)]
        self.stack.drain()  # the order of commits on different servers is only as fine as that

    def is_blocked(self, one, others):
        return any({(one, other), (other, one)} & self.blocks for other in others)

    def start(self, api, user, *_):
        others = self.chance.sample([n for n in self.users if n != user], self.chance.randint(1, 2))
        answer = try_start(api, user, *others)
        assert answer.is_success != self.is_blocked(user, others), answer.text
        if answer.status_code == 201:
            self.chats[answer.json()["id"]] = Chat({user, *others}, len(others) == 1)
            self.bump(answer.json()["id"])

    def refusal(self, user, chat):
        is_blocked = chat.is_pair and self.is_blocked(user, chat.members)
        return 404 if user not in chat.members else 403 if is_blocked else None

    def send(self, api, user, id, chat):
        text = f"{self.chance.random()}"
        answer = try_send(api, user, id, text)
        assert answer.status_code == (self.refusal(user, chat) or 201)
        if answer.is_success:
            chat.add(user, text)
            self.bump(id)

    def revise(self, api, user, id, chat):
        own = [n for n, each in enumerate(chat.log) if each["by"] == user and each["text"]]
        if own:
            n, text = self.chance.choice(own), self.chance.choice([None, "edited"])
            method, body = ("PATCH", {"text": text}) if text else ("DELETE", None)
            answer = api.request(method, f"/conversations/{id}/messages/{n + 1}", user, json=body)
            may = not self.refusal(user, chat) if text else user in chat.members
            assert answer.is_success == may
            chat.log[n]["text"] = text if may else chat.log[n]["text"]

    def mark(self, api, user, id, chat):
        seq = self.chance.randint(0, len(chat.log) + 1)
        if user in chat.members:
            api.put(user, f"/conversations/{id}/marker", read=seq)
            chat.read[user] = max(chat.read.get(user, 0), min(seq, len(chat.log)))

    def come_or_go(self, api, user, id, chat):
        if chat.is_pair or len(chat.members) < 2:
            return
        path, by = f"/conversations/{id}/members/{user}", min(chat.members - {user})
        if user in chat.members:
            api.remove(user, path)
        elif not api.request("PUT", path, by).is_success:
            assert self.is_blocked(user, [by])
            return
        chat.members ^= {user}
        chat.add(None, None, [user])
        self.bump(id)

    def block(self, api, user, *_):
        other = self.chance.choice([name for name in self.users if name != user])
        (api.unblock if (user, other) in self.blocks else api.block)(user, other)
        self.blocks ^= {(user, other)}

    def look_while_suspended(self, api, user, *_):
        api.set_user(user, state="suspended")
        self.check(self.chance.choice(self.users), hidden=user)
        api.set_user(user, state="active")
        self.stack.drain()

    def look(self, _, user, *__):
        self.check(user)

    def check(self, user, hidden=None):
        self.stack.drain()
        api, device = self.chance.choice(self.stack.apis), self.devices[user]
        device.catch_up(api)
        listed = inbox(api, user)
        assert [each["id"] for each in listed] == [
            id for id in self.latest if user in self.chats[id].members
        ]
        for each in listed:
            chat, found = self.chats[each["id"]], history_of(api, user, each["id"])
            expected = [
                (seq, None if entry["by"] == hidden != user else entry["text"], entry["by"])
                for seq, entry in enumerate(chat.log, 1)
                if user in entry["readers"]
            ]
            assert [(m["seq"], m.get("text")) for m in found] == [item[:2] for item in expected]
            read = chat.read.get(user, 0)
            unread = [text and by != user for seq, text, by in expected if seq > read]
            assert each["unread"] == sum(map(bool, unread))
            assert each["last_message"] == (found[-1] if found else None)
            assert set(each["members"]) == chat.members
            assert device.history(each["id"]) == found


@pytest.mark.parametrize("steps", [250, pytest.param(5000, marks=pytest.mark.long)])
def test_conversations_agree_with_the_model(social_stack, user, steps, request):
    seed = request.config.getoption("--model-seed") or random.randrange(10**6)
    print(f"--model-seed={seed}")
    chance = random.Random(seed)
    for _ in range(steps // 250):
        model = Model(social_stack, [user() for _ in range(4)], chance)
        weights = {model.start: 1, model.send: 6, model.revise: 5, model.mark: 4, model.block: 1}
        weights |= {model.come_or_go: 3, model.look: 1, model.look_while_suspended: 0.3}
        model.start(social_stack.api, model.users[0])
        for step in chance.choices(list(weights), list(weights.values()), k=250):
            chat = chance.choice(list(model.chats.items()))
            step(chance.choice(social_stack.apis), chance.choice(model.users), *chat)
        for name in model.users:
            model.check(name)
