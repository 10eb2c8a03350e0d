"""feedctl tune: what it finds out, and what it does with it. The model has unit tests."""

import json

import pytest

from harness import eventually

RATES = ("--pages", "1k", "--posts", "100")


def import_follows(stack, pairs):
    stack.feedctl("import", "follows", "-", input="".join(f"{a} {b}\n" for a, b in pairs))


def town(stack):
    """Thirty fans follow a star, and three of them a friend too."""
    fans = [f"fan{n}" for n in range(30)]
    import_follows(stack, [(fan, "star") for fan in fans] + [(fan, "friend") for fan in fans[:3]])
    return stack


def at(report, threshold):
    (row,) = [row for row in report["curve"] if row["threshold"] == threshold]
    return row


def test_it_predicts_from_observed_traffic_what_the_counters_show(new_stack):
    stack = town(new_stack({"fanout.threshold": 10}, api=2))
    stack.apis[0].post_many("friend", 150)
    stack.apis[1].post_many("star", 100)
    for n in range(240):
        stack.apis[n % 2].page(f"fan{n % 6}")
    stack.drain()
    eventually(lambda: stack.feedctl_json("tune")["enough_traffic"])

    report = stack.feedctl_json("tune")
    inputs = report["inputs"]
    assert inputs["posters"] == "recent"
    assert inputs["readers"] == {"value": 6, "source": "observed"}
    assert inputs["pages_per_second"]["source"] == "observed"
    assert inputs["pages_per_second"]["value"] > 0
    assert [row["threshold"] for row in report["curve"]] == [0, 1, 2, 5, 10, 20, 50]
    assert [row["pulled_authors"] for row in report["curve"]] == [32, 2, 2, 1, 1, 1, 0]
    assert [row["largest_fan_out"] for row in report["curve"]] == [0, 0, 0, 3, 3, 3, 30]
    assert [row["pulls_per_page"] for row in report["curve"]] == [1.5, 1.5, 1.5, 1, 1, 1, 0]

    seconds = 250 / inputs["posts_per_second"]["value"]
    predicted = at(report, 10)["deliveries_per_second"] * seconds
    assert predicted == pytest.approx(stack.metric("feedd_deliveries_total")) == 450
    assert at(report, 50)["deliveries_per_second"] * seconds == pytest.approx(450 + 3000)


def test_every_reader_of_a_large_sample_counts_once(new_stack):
    stack = new_stack()
    import_follows(stack, [(f"fan{n}", f"star{m}") for n in range(250) for m in range(n % 5 + 1)])
    report = stack.feedctl_json("tune", *RATES)
    pulls = [at(report, threshold)["pulls_per_page"] for threshold in (0, 100, 200, 500)]
    assert pulls == pytest.approx([3, 2.8, 1.8, 0])


def test_without_traffic_it_says_so_and_answers_a_what_if(new_stack):
    stack = new_stack()
    assert "nothing to tune" in stack.feedctl("tune", check=False).stderr
    town(stack)
    assert "too little traffic" in stack.feedctl("tune", "--pages", "100").stdout
    assert stack.feedctl_json("tune")["recommended"] is None
    refused = stack.feedctl("tune", "--apply", check=False)
    assert refused.returncode == 1 and "nothing was applied" in refused.stderr
    assert stack.feedctl_json("config", "show")["version"] == 1

    report = stack.feedctl_json("tune", "--pages", "0.5", "--posts", "1920/m", "31", "7k")
    assert report["recommended"] is not None
    assert report["inputs"]["posters"] == "uniform"
    assert report["inputs"]["pages_per_second"] == {"value": 0.5, "source": "given"}
    assert report["inputs"]["readers"] == {"value": 30, "source": "assumed"}
    assert [row["threshold"] for row in report["curve"]] == [0, 1, 2, 3, 5, 10, 20, 31, 7000]
    assert at(report, 31)["deliveries_per_second"] == pytest.approx(33)
    assert "every user alike" in stack.feedctl("tune", *RATES).stdout

    post = {"author": "friend", "text": "old"}
    lines = "".join(json.dumps({**post, "created_at": 1.6e9 + n}) + "\n" for n in range(200))
    stack.feedctl("import", "posts", "-", input=lines)
    report = stack.feedctl_json("tune", *RATES, "--window", "3650d", "--readers", "12")
    assert report["inputs"]["posters"] == "stored"
    assert report["inputs"]["readers"] == {"value": 12, "source": "given"}
    assert at(report, 50)["deliveries_per_second"] == pytest.approx(300)


def test_apply_puts_the_bound_first_and_then_changes_nothing(new_stack):
    stack = new_stack({"fanout.threshold": "1m"})
    import_follows(stack, [(f"fan{n}", "star") for n in range(30_000)])
    options = ("tune", "--pages", "1k", "--posts", "0", "--apply")
    assert "keep fanout.threshold=1000000" in stack.feedctl(*options).stdout
    assert stack.api.profile("star")["delivery"] == "push"

    report = stack.feedctl_json(*options, "--max-delivery", "1ms")
    assert report["recommended"] == 20_000
    assert report["applied"]["version"] == 2
    assert [process["applied"] for process in report["applied"]["processes"]] == [True, True]
    assert stack.api.profile("star")["delivery"] == "pull"
    assert "tune --apply" in stack.feedctl("config", "history").stdout
    assert "no value has changed" in stack.feedctl(*options, "--max-delivery", "1ms").stdout


@pytest.mark.long
def test_samples_stand_for_the_whole(new_stack):
    stack = new_stack(pg=1)
    import_follows(stack, [(f"user{n}", f"user{(n + 1) % 50_000}") for n in range(50_000)])
    import_follows(stack, [(f"fan{n}", "star") for n in range(10)])
    stack.api.post_many("star", 100)
    # Each of the ring has 3 old posts and 1 new one, which is less work to write straight in.
    stack.sql("pg0", "UPDATE users SET posts = 4 WHERE followers = 1")
    stack.sql(
        "pg0",
        """INSERT INTO author_posts (shard, author, id)
           SELECT shard, number, last_id FROM users, clock WHERE followers = 1""",
    )
    prefix = stack.timeline_key(0).partition("{")[0]
    with stack.redis().pipeline(transaction=False) as pipeline:
        for (number,) in stack.sql("pg0", "SELECT number FROM users LIMIT 10000"):
            pipeline.set(f"{prefix}{{{number & 63:02x}}}:{number % 2**64:016x}", "")
            pipeline.set(str(number % 10**9), "someone else's")
        pipeline.execute()

    report = stack.feedctl_json("tune", "--pages", "1", "--posts", "50100")
    assert report["inputs"]["readers"]["value"] == pytest.approx(10_000, rel=0.1)
    stars = at(report, 20)["deliveries_per_second"] - at(report, 10)["deliveries_per_second"]
    assert stars == pytest.approx(1000, rel=0.05)


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["--posts", "lots"], "is not a rate"),
        (["--pages", "-1"], "outside the range"),
        (["--pages", "1,000"], "can be read in two ways"),
        (["--max-delivery", "5"], "a duration with one unit"),
        (["many"], "a threshold"),
    ],
)
def test_a_bad_option_is_named(stack, arguments, cause):
    result = stack.feedctl("tune", *arguments, check=False)
    assert result.returncode == 1 and cause in result.stderr
