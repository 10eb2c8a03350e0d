"""Keeps a folder in step with a user's files, and so with their other devices.

    FEEDD_URL=... FEEDD_TOKEN=... python3 sync_folder.py FOLDER [--watch]

The token needs the scope files, and for --watch also read. Where two devices have changed one
file, the later save becomes a conflict copy, and both devices end with both. The same goes for a
file that a restore of the server has taken back to an earlier version.
"""

import argparse
import contextlib
import hashlib
import json
import mimetypes
import os
import threading
from pathlib import Path

import feedd

OWN = ".feedd-sync"  # in the folder: what was last in step, and downloads under way


def digest(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class Folder:
    def __init__(self, user: feedd.Client, root: Path) -> None:
        self.user, self.root = user, root.resolve()
        self.notes = self.root / OWN / "state.json"
        self.notes.parent.mkdir(exist_ok=True)
        state = json.loads(self.notes.read_text()) if self.notes.exists() else {}
        self.since, self.known = state.get("since"), state.get("known", {})

    def sync(self) -> None:
        try:
            if self.since:  # first, since the versions that we know mean nothing after a restore
                self.user.get_files(since=self.since, limit=1)
            self.exchange()
        except feedd.FeeddError as error:
            if error.code != "rolled_back":
                raise
            self.since, self.known = None, {}  # all is saved again, and overwrites nothing
            self.exchange()

    def exchange(self) -> None:
        paths = (path for path in self.root.rglob("*") if path.is_file())
        names = {path.relative_to(self.root).as_posix() for path in paths}
        for name in sorted(names | {*self.known}):
            if self.is_ours(name) and self.has_changed(name):
                self.push(name)
        for page in feedd.pages(self.user.get_files, since=self.since, limit=100):
            for file in page["files"]:
                self.pull(file)
            self.since = page["newer"]
        draft = self.notes.with_suffix(".new")
        draft.write_text(json.dumps({"since": self.since, "known": self.known}))
        draft.replace(self.notes)

    def is_ours(self, name: str) -> bool:
        """Nothing is read or written through a symbolic link, or outside the folder."""
        path = self.root / name
        is_plain = not name.startswith("/") and path.resolve() == path
        return is_plain and name.partition("/")[0] != OWN

    def has_changed(self, name: str) -> bool:
        return bool(digest(self.root / name) != self.known.get(name, {}).get("sha256"))

    def remember(self, name: str, file: feedd.types.File, content: str | None) -> None:
        self.known[name] = {"id": file["id"], "version": file["version"], "sha256": content}

    def push(self, name: str) -> None:
        path, known = self.root / name, self.known.pop(name, {})
        if not (content := digest(path)):
            try:
                self.user.delete_file(known["id"], base=known["version"])
            except feedd.FeeddError as error:
                if error.code != "conflict":
                    raise
                self.pull(self.user.get_file(known["id"]))
            return
        with path.open("rb") as source:
            type = mimetypes.guess_type(name)[0]
            saved = feedd.upload(self.user, source, name, type=type, base=known.get("version"))
        self.remember(name, saved, content)
        if saved["path"] != name:
            self.pull(self.user.get_file(saved["conflict_of"]))

    def pull(self, file: feedd.types.File) -> None:
        """What has changed here meanwhile is left for the next push, which keeps both."""
        name, path = file["path"], self.root / file["path"]
        known = self.known.get(name, {})
        is_current = (known.get("id"), known.get("version")) == (file["id"], file["version"])
        if not self.is_ours(name) or (is_current and not file.get("deleted")):
            return
        if file.get("deleted"):
            if known and not self.has_changed(name):
                path.unlink()
                del self.known[name]
            return
        draft = self.notes.with_name("download")
        answer = self.user.get_content(file["id"], version=file["version"])
        with contextlib.closing(answer), draft.open("wb") as out:
            out.writelines(answer.iter_bytes())
        if not self.has_changed(name):
            self.remember(name, file, digest(draft))
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.replace(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--watch", action="store_true", help="go on until Ctrl-C")
    arguments = parser.parse_args()
    with feedd.Client(os.environ["FEEDD_URL"], os.environ["FEEDD_TOKEN"]) as user:
        folder, has_news = Folder(user, arguments.folder), threading.Event()

        def listen() -> None:
            for event in feedd.listen(user, also="files"):
                if event.name == "files":
                    has_news.set()

        folder.sync()
        if arguments.watch:
            threading.Thread(target=listen, daemon=True).start()
        while arguments.watch:
            has_news.wait(5)  # and then look for changes here
            has_news.clear()
            folder.sync()


if __name__ == "__main__":
    main()
