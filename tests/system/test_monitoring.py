"""Metrics, alert rules and request ids."""

import json
import re

import yaml

from harness import ROOT, eventually, run
from harness.scene import Scene

RULES = ROOT / "config/alerts.yml"


def test_the_metrics_and_the_rules_pass_promtool_and_fit_each_other(stack, api, user):
    api.page(user())
    metrics = stack.admin("/metrics").text
    run("promtool", "check", "metrics", input=metrics)
    run("promtool", "check", "rules", RULES)
    [group] = yaml.safe_load(RULES.read_text())["groups"]
    for rule in group["rules"]:
        assert rule["annotations"]["summary"] and rule["annotations"]["action"]
        for series in re.findall(r"feedd_\w+(?:\{[^}]*)?", rule["expr"]):
            name, _, label = series.partition("{")
            assert re.search(rf"^{name}\b\S*{re.escape(label)}", metrics, re.M), series
    manual = (ROOT / "docs/monitoring.md").read_text()
    assert not [name for name in re.findall(r"# TYPE feedd_(\w+)", metrics) if name not in manual]


def test_requests_lag_and_hits_are_counted(new_stack):
    stack = new_stack()
    scene = Scene(stack)
    scene.assert_exact(scene.post(scene.ann))
    before = stack.metrics()
    for _ in range(3):
        stack.api.page(scene.reader)
    stack.api.get("/post/1")
    stack.api.get('/"nowhere')
    gained = {name: value - before.get(name, 0) for name, value in stack.metrics().items()}
    feed = 'method="GET",route="/feed"'
    assert gained[f'feedd_http_requests_total{{{feed},class="2xx"}}'] == 3
    assert gained[f'feedd_http_request_duration_seconds_bucket{{{feed},le="+Inf"}}'] == 3
    assert gained[f"feedd_http_request_duration_seconds_sum{{{feed}}}"] > 0
    assert gained['feedd_http_requests_total{method="GET",route="/post/{}",class="4xx"}'] == 1
    assert gained['feedd_http_requests_total{method="",route="unknown",class="4xx"}'] == 1
    assert gained['feedd_cache_hits_total{cache="posts"}'] == 3

    assert stack.metric("feedd_delivery_lag_seconds") == 0
    with stack.stopped("worker0"):
        scene.post(scene.ann)
        eventually(lambda: stack.metric("feedd_delivery_lag_seconds") > 0.5)
        eventually(lambda: stack.metric("feedd_backlog_writes") >= 1)
    stack.drain()
    assert stack.metric("feedd_delivery_lag_seconds") == 0


def test_a_request_id_follows_a_post_through_its_fan_out(new_stack):
    stack = new_stack({"log.level": "debug"})
    scene = Scene(stack)

    def post(given=None):
        headers = {"X-Request-Id": given} if given else {}
        response = stack.api.request(
            "POST", "/post", scene.ann, json={"text": "a"}, headers=headers
        )
        stack.drain()
        return response.headers["x-request-id"], response.json()["id"]

    def said(process, request):
        lines = map(json.loads, stack.log(process).splitlines())
        return [
            (line["message"], line.get("post")) for line in lines if line.get("request") == request
        ]

    request, id = post()
    assert said("api0", request) == [("committed a post", id), ("answered a request", None)]
    assert ("delivered a post", id) in said("worker0", request)
    with stack.stopped("nats0"):
        request, id = post("from-the:app.1")
    assert request == "from-the:app.1" and ("delivered a post", id) in said("worker0", request)
    drawn = {post(odd)[0] for odd in ('"quoted"', "x" * 65, None)}
    assert len(drawn) == 3 and all(re.fullmatch("[0-9a-f]{16}", each) for each in drawn)
    refused = stack.client(None).get("/feed").headers["x-request-id"]
    assert ("refused a request", None) in said("api0", refused)
