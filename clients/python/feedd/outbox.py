"""Messages that wait in a file until feedd has them."""

import json
import os
import sqlite3
import uuid
from typing import Any

from .client import AsyncClient, Client
from .errors import FeeddError
from .generated.types import Message


class Outbox:
    """One user's. Each message has a key, so none is doubled if a flush is cut short."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._file = sqlite3.connect(path, isolation_level=None)
        self._file.execute("CREATE TABLE IF NOT EXISTS unsent (conversation, fields, failure)")

    def close(self) -> None:
        self._file.close()

    def add(self, conversation: str, **fields: Any) -> None:
        """`fields` are those of `send_message`."""
        text = json.dumps({"key": uuid.uuid4().hex, **fields})
        self._file.execute("INSERT INTO unsent VALUES (?, ?, NULL)", (conversation, text))

    def take_refused(self) -> list[tuple[str, dict[str, Any], str]]:
        """Removes and gives the conversation, fields and cause of each that feedd has refused."""
        rows = self._file.execute("DELETE FROM unsent WHERE failure IS NOT NULL RETURNING *")
        return [(conversation, json.loads(text), why) for conversation, text, why in rows]

    def flush(self, user: Client) -> list[Message]:
        """Sends them in order, until there are no more or feedd cannot be reached."""
        sent = []
        for number, conversation, fields in self._waiting():
            try:
                sent.append(user.send_message(conversation, **fields))
                self._remove(number)
            except FeeddError as error:
                if not self._set_aside(number, error):
                    break
        return sent

    async def async_flush(self, user: AsyncClient) -> list[Message]:
        sent = []
        for number, conversation, fields in self._waiting():
            try:
                sent.append(await user.send_message(conversation, **fields))
                self._remove(number)
            except FeeddError as error:
                if not self._set_aside(number, error):
                    break
        return sent

    def _waiting(self) -> list[tuple[int, str, dict[str, Any]]]:
        query = "SELECT rowid, conversation, fields FROM unsent WHERE failure IS NULL ORDER BY 1"
        return [(n, chat, json.loads(text)) for n, chat, text in self._file.execute(query)]

    def _remove(self, number: int) -> None:
        self._file.execute("DELETE FROM unsent WHERE rowid = ?", (number,))

    def _set_aside(self, number: int, error: FeeddError) -> bool:
        if error.is_passing or error.status in (401, 500):
            return False
        self._file.execute("UPDATE unsent SET failure = ? WHERE rowid = ?", (str(error), number))
        return True
