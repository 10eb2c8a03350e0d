"""A process dies between two steps of a write, and nobody retries. The rest must follow anyway."""

import httpx
import pytest

from harness import BUILD, ROOT, eventually, run
from harness.bell import bell, notify
from harness.crash_points import API_POINTS, POINTS, WORKER_POINTS, Trap, allow_crashes
from harness.messages import inbox, send, start
from harness.routes import find_text
from harness.scene import Scene
from harness.stack import PARTS


def post(scene, old):
    scene.stack.api.post(scene.ann, "new")


def post_while_redis_refuses(scene, old):
    with scene.stack.redis_rules("-eval", "-evalsha"):
        scene.stack.api.post(scene.reader, "new")


def edit(scene, old):
    scene.stack.api.edit(scene.ann, old, text="new")


def delete(scene, old):
    scene.stack.api.delete(scene.ann, old)


def block(scene, old):
    scene.stack.api.block(scene.ann, scene.reader)


def like(scene, old):
    scene.stack.api.like(scene.reader, old)


def mute_word(scene, old):
    scene.stack.api.put(scene.reader, "/muted-words/old")


def detach(scene, old):
    reply = scene.stack.apis[1].post(scene.ann, "new", reply_to=old)["id"]
    scene.stack.api.remove(scene.ann, f"/post/{old}/replies/{reply}")


def write_message(scene, old):
    send(scene.stack.api, scene.ann, start(scene.stack.apis[1], scene.ann, scene.reader))


def rebuild(scene, old):
    scene.evict()
    scene.stack.api.page(scene.reader)


# For a point or its first word: a request that passes it, and the reader's feed after that.
REQUESTS = {
    "post": (post, ["new", "old"]),
    "write.steps_done": (post, ["new", "old"]),
    "write.marked": (post_while_redis_refuses, ["new", "old"]),
    "edit": (edit, ["new"]),
    "deletion": (delete, []),
    "relation": (block, []),
    "like": (like, ["old"]),
    "notification": (lambda scene, old: notify(scene.stack.api, scene.ann, "prize"), ["old"]),
    "entry": (mute_word, []),
    "detachment": (detach, ["new", "old"]),
    "message": (write_message, ["old"]),
    "rebuild": (rebuild, ["old"]),
}


def texts(api, reader):
    return [post["text"] for post in api.page(reader)["posts"]]


def test_an_api_dies_at_each_point(new_stack):
    """api1 lives through it all, with the old state in its caches."""
    stack = new_stack(PARTS, api=2)
    allow_crashes(stack, "api0")
    scenes = {point: Scene(stack) for point in API_POINTS}
    old = {point: stack.api.post(scene.ann, "old")["id"] for point, scene in scenes.items()}
    stack.drain()
    stack.stop("api0")
    expected = {}
    for point, scene in scenes.items():
        stack.start("api0")
        assert texts(stack.apis[1], scene.reader) == ["old"]
        request, expected[point] = REQUESTS.get(point) or REQUESTS[point.partition(".")[0]]
        trap = Trap(stack, "api0", point)
        with pytest.raises(httpx.TransportError):
            request(scene, old[point])
        assert not trap.disarm()

    stack.start("api0")
    stack.drain()
    for api in stack.apis:
        assert {point: texts(api, scene.reader) for point, scene in scenes.items()} == expected
    for point, scene in scenes.items():
        followers = [] if point.startswith("relation") else [scene.reader]
        assert stack.api.users(f"/users/{scene.ann}/followers") == followers
        assert stack.api.profile(scene.ann)["followers"] == len(followers)
    assert stack.apis[1].show(None, old["like.committed"])["counts"]["likes"] == 1
    assert stack.apis[1].page(scenes["detachment.committed"].reader)["posts"][0]["detached"]
    assert inbox(stack.api, scenes["message.committed"].reader)[0]["unread"] == 1
    for point, type in ("like.committed", "like"), ("notification.committed", "prize"):
        assert [found for found, *_ in bell(stack, scenes[point].ann)] == [type, "follow"]


def test_a_message_tops_its_authors_inbox_before_it_is_delivered(new_stack):
    stack = new_stack({"messages.enabled": "true"}, api=0, workers=0)
    allow_crashes(stack, "api0")
    api, other = stack.up(api=2, workers=0).apis
    older, newer = [start(api, "ann", *others) for others in (["bob"], ["bob", "cy"])]
    stack.drain()
    trap = Trap(stack, "api0", "message.committed")
    with pytest.raises(httpx.TransportError):
        send(api, "ann", older)
    assert not trap.disarm()
    assert [each["id"] for each in inbox(other, "bob")] == [newer, older]
    assert [each["id"] for each in inbox(other, "ann")] == [older, newer]
    stack.start("api0")


def test_a_worker_dies_at_each_point(new_stack):
    """Without NATS all goes through the relay, and so passes every point."""
    stack = new_stack(pg=1)
    allow_crashes(stack, "worker0")
    scene, posts = Scene(stack), []
    stack.stop("worker0", "nats0")
    for point in WORKER_POINTS:
        posts += scene.post(scene.ann)
        stack.api.like(scene.reader, posts[-1])
        if point.startswith("erasure."):
            scene.post(scene.bob, 3)
            stack.api.erase(scene.bob)
        stack.hurry_relay()
        trap = Trap(stack, "worker0", point)
        stack.tool("start", "worker0", check=False)  # it may die before it is seen to be ready
        eventually(trap.has_killed)
        assert not trap.disarm()
    stack.hurry_relay()
    stack.start("worker0")
    scene.assert_exact(posts)
    liked = [("like", [scene.reader], 1)] * len(posts)
    assert bell(stack, scene.ann, types="like") == liked
    assert len(stack.sql_all("SELECT 1 FROM notices WHERE type = 1")) == len(posts)
    assert stack.api.profile(scene.bob)["state"] == "erased" and not find_text(stack, scene.bob)


@pytest.mark.long
def test_a_release_build_has_no_crash_points(tmp_path):
    def points_in(build):
        code = b"".join(path.read_bytes() for path in build.glob("src/**/*.p/*.o"))
        return [word for word in ["CRASH_POINTS", *POINTS] if word.encode() + b"\0" in code]

    run("meson", "setup", "-Db_lto=false", tmp_path, ROOT)  # or objects would hide their strings
    run("ninja", "-C", tmp_path, "src/base/libbase.a", "src/service/write/libservice_write.a")
    assert points_in(BUILD) == ["CRASH_POINTS", *POINTS]
    assert list(tmp_path.glob("src/service/write/*.p/publish.c.o")) and points_in(tmp_path) == []
