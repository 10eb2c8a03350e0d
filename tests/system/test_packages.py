"""What tools/package builds, and the files that run it under Compose and Kubernetes."""

import contextlib
import json
import os
import re
import shutil
import subprocess

import pytest
import yaml

from harness import ROOT, Client, eventually, run
from harness.certificates import certify
from harness.files import PLACE, fetch, picture, upload, vips
from test_hosted_servers import free_port, serving

COMPOSE, KUBERNETES = ROOT / "config/compose.yaml", ROOT / "config/kubernetes.yaml"
IS_ROOT = os.geteuid() == 0


def needs(*programs):
    return pytest.mark.skipif(not all(map(shutil.which, programs)), reason=f"needs {programs}")


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    return run(ROOT / "tools/package", folder, timeout=900).stdout.split()


@pytest.fixture(scope="module")
def image(packages, tmp_path_factory):
    """Its files, and how a runtime would start it."""
    folder = tmp_path_factory.mktemp("image")
    run("tar", "-xf", packages[1], "-C", folder)
    run("umoci", "unpack", "--rootless", "--image", folder / f":{version(packages)}", folder / "b")
    [manifest] = json.loads((folder / "index.json").read_text())["manifests"]

    def blob(descriptor):
        return json.loads((folder / "blobs" / descriptor["digest"].replace(":", "/")).read_text())

    return folder / "b/rootfs", blob(blob(manifest)["config"])["config"]


def version(packages):
    return re.search(r"feedd-([\d.]+)\.tar", packages[0])[1]


def inside(root, env, user="65532:65532"):
    """Only root can become another user."""
    chroot = ["/usr/sbin/chroot", *([f"--userspec={user}"] if IS_ROOT else []), root]
    variables = [f"{name}={value}" for name, value in env.items()]
    return [*([] if IS_ROOT else ["unshare", "--map-root-user"]), "env", "-i", *variables, *chroot]


def settings_for(stack):
    stack.sql("pg0", "CREATE DATABASE feedd")
    return {
        "FEEDD_AUTH_SERVER_KEYS": stack.key,
        "FEEDD_SERVERS_PG0": stack.setting("servers.pg0") + " dbname=feedd",
        "FEEDD_REDIS_ADDRESS": stack.setting("redis.address"),
        "FEEDD_NATS_URL": stack.setting("nats.url"),
        "FEEDD_API_LISTEN": f"[127.0.0.1]:{free_port()}",  # as the manifests write it
        "FEEDD_ADMIN_LISTEN": f"127.0.0.1:{free_port()}",
    }


def add_store(root):
    """A runtime would give it a volume and /dev/null."""
    (root / "files").mkdir()
    (root / "dev").mkdir(exist_ok=True)
    (root / "dev/null").touch()
    (root / "files").chmod(0o777), (root / "dev/null").chmod(0o666)
    return {"FEEDD_FILES_STORE": "/files", "FEEDD_FILES_PICTURE_TIME": "1m"}


def assert_finishes_pictures(api):
    def finished(name, content):
        path = f"/files/{upload(api, 'author', name, content)['id']}"
        eventually(lambda: api.page("author", path)["picture"] != "pending", 120)
        return api.page("author", path)

    # libvips would unpack this one into /tmp, which the image lacks.
    assert finished("large", picture("webp", 6000, 6000)).get("width") == 6000
    for kind in "jpg", "png", "gif", "webp", "tif", "heic", "avif":
        file = finished(kind, picture(kind))
        assert file["picture"] == "ready" and {file["width"], file["height"]} == {800, 1600}, kind
        small = fetch(api, file["thumbnail_url"]).content
        assert re.search(b"320x640|640x320", vips("vipsheader", "stdin", input=small))
        assert PLACE not in small


def assert_serves(launcher, env, command):
    run(*launcher, "feedctl", "migrate")
    with subprocess.Popen([*launcher, *command], stderr=subprocess.DEVNULL) as feedd:
        try:
            status = *launcher, "feedctl", "status"
            eventually(lambda: f"pid {feedd.pid} " in run(*status, check=False).stdout)
            port = env["FEEDD_API_LISTEN"].rpartition(":")[2]
            with Client(f"http://127.0.0.1:{port}", env["FEEDD_AUTH_SERVER_KEYS"]) as api:
                api.follow("reader", "author")
                post = api.post("author")["id"]
                run(*launcher, "feedctl", "drain")
                assert api.walk("reader") == [post]
                assert_finishes_pictures(api)
            run(*launcher, "feedctl", "verify", "reader")
        finally:
            feedd.terminate()
    assert feedd.returncode == 0


@pytest.mark.long
def test_the_image_holds_only_feedd_and_vips_and_serves_without_root(image, new_stack):
    root, config = image
    programs = {path.name for path in root.glob("**/*bin/*")}
    assert programs == {"feedd", "feedctl"} and config["User"] == "65532:65532"
    helpers = {path.name for path in root.glob("**/libexec/*/*")}
    assert helpers == {"vips", "vipsheader", "timeout", "prlimit"}
    env = dict(each.split("=") for each in config["Env"]) | add_store(root)
    env |= settings_for(new_stack(pg=1, api=0, workers=0))
    assert_serves(inside(root, env, config["User"]), env, config["Cmd"])


@pytest.mark.long
def test_the_tarball_loads_only_glibc_from_its_host(packages, tmp_path):
    run("tar", "-xf", packages[0], "-C", tmp_path, "--strip-components=1")
    programs = *tmp_path.glob("bin/*"), *tmp_path.glob("libexec/*/*")
    loaded = re.findall(r"=> (\S+)", run("ldd", *programs).stdout)
    hosts = {os.path.basename(path) for path in loaded if not path.startswith(str(tmp_path))}
    assert loaded and hosts <= {"libc.so.6", "libm.so.6", "libresolv.so.2"}


@pytest.mark.long
def test_the_deployments_name_this_version(packages):
    for file in COMPOSE, KUBERNETES:
        assert set(re.findall(r"image: feedd:(\S+)", file.read_text())) == {version(packages)}


@pytest.mark.long
@pytest.mark.skipif(not IS_ROOT, reason="bootstrapping takes root")
def test_the_tarball_serves_on_debian_13(packages, tmp_path, new_stack):
    root = tmp_path / "debian"
    run("mmdebstrap", "--variant=essential", "trixie", root, timeout=900)
    assert (root / "etc/debian_version").read_text().startswith("13")
    run("tar", "-xf", packages[0], "-C", root / "opt", "--strip-components=1")
    env = {"PATH": "/opt/bin", **add_store(root), **settings_for(new_stack(pg=1, api=0, workers=0))}
    with contextlib.ExitStack() as cleanup:
        run("mount", "-t", "proc", "proc", root / "proc")
        cleanup.callback(run, "umount", root / "proc")
        assert_serves(inside(root, env), env, ["feedd", "all"])


@pytest.mark.long
@needs("docker-compose")
def test_compose_accepts_its_file_and_feedd_its_settings(image):
    secrets = {"PASSWORD": "p" * 64, "FEEDD_KEY": "k" * 64, "JWT_SECRET": "s" * 64}
    assert run("docker-compose", "-f", COMPOSE, "config", check=False).returncode
    services = yaml.safe_load(run("docker-compose", "-f", COMPOSE, "config", env=secrets).stdout)
    for name in "api", "worker":
        service = services["services"][name]
        env = {"PATH": "/usr/local/bin", **service["environment"]}
        run(*inside(image[0], env), *service["command"], "--check")


@pytest.mark.long
@needs("etcd", "kube-apiserver", "kubectl")
def test_kubernetes_accepts_the_manifests_under_its_strictest_policy(tmp_path):
    store, peer, port = (free_port() for _ in range(3))
    certificate, key = certify(tmp_path, "server", "IP:127.0.0.1")
    (tmp_path / "tokens").write_text("secret,admin,1,system:masters\n")
    url = f"http://127.0.0.1:{store}"
    etcd = ["etcd", f"--data-dir={tmp_path}/etcd", f"--listen-peer-urls=http://127.0.0.1:{peer}"]
    etcd += [f"--listen-client-urls={url}", f"--advertise-client-urls={url}"]
    options = {
        "etcd-servers": url,
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "endpoint-reconciler-type": "none",
        "secure-port": port,
        "tls-cert-file": certificate,
        "tls-private-key-file": key,
        "token-auth-file": tmp_path / "tokens",
        "service-account-issuer": "test",
        "service-account-key-file": certificate,
        "service-account-signing-key-file": key,
    }

    def kubectl(*arguments, **more):
        login = f"--server=https://127.0.0.1:{port}", f"--certificate-authority={certificate}"
        env = {"HOME": str(tmp_path), "KUBECONFIG": "/dev/null"}
        return run("kubectl", *login, "--token=secret", *arguments, env=env, **more)

    server = ["kube-apiserver", *(f"--{name}={value}" for name, value in options.items())]
    with serving(store, *etcd), serving(port, *server):
        label = "label", "namespace", "default", "pod-security.kubernetes.io/warn=restricted"
        eventually(lambda: kubectl(*label, check=False).returncode == 0, 60)
        apply = "apply", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "-f", "-"
        assert kubectl(*apply, input=KUBERNETES.read_text()).stdout.count("created") == 5
        as_root = KUBERNETES.read_text().replace("runAsNonRoot: true", "runAsNonRoot: false")
        assert kubectl(*apply, input=as_root, check=False).returncode
