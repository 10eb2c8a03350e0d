import type { Conversation, Message } from "feedd";
import { useConversation, useInbox, useLive } from "feedd/react";
import { type FormEvent, useEffect, useState } from "react";
import { people } from "../demo.js";
import { Attachments, useAttachments } from "./files";
import { Avatar, ListEnd, Time, Title, to } from "./widgets";

function useNaming() {
  const live = useLive();
  const nameOf = (user: string) => String(live.profileOf(user)?.data.name ?? user);
  const othersIn = (chat?: Conversation) => chat?.members.filter((id) => id !== live.user) ?? [];
  const textOf = ({ text, joined, left }: Message) =>
    joined ? `${nameOf(joined)} joined` : left ? `${nameOf(left)} left` : (text ?? "Not available");
  return { nameOf, othersIn, textOf };
}

function NewConversation() {
  const { feedd, user } = useLive();
  async function start(event: FormEvent<HTMLFormElement>) {
    event.preventDefault();
    const members = new FormData(event.currentTarget).getAll("member") as string[];
    location.hash = to("chat", (await feedd.startConversation({ members })).id);
  }
  return (
    <form className="chips" onSubmit={start}>
      {Object.entries(people).map(
        ([id, { name }]) =>
          id !== user && (
            <label key={id} className="chip">
              <input type="checkbox" name="member" value={id} aria-label={`with ${name}`} /> {name}
            </label>
          ),
      )}
      <button type="submit" className="primary">
        Write
      </button>
    </form>
  );
}

export function InboxPage() {
  const { conversations, ...rest } = useInbox();
  const { nameOf, othersIn, textOf } = useNaming();
  return (
    <>
      <Title text="Messages" />
      <NewConversation />
      {conversations.map((chat) => (
        <a
          key={chat.id}
          className={chat.unread ? "post unseen" : "post"}
          href={to("chat", chat.id)}
        >
          <Avatar user={othersIn(chat)[0] ?? "?"} />
          <div>
            <header>
              <span className="name">{othersIn(chat).map(nameOf).join(", ")}</span>
              {chat.unread > 0 && <b className="count">{chat.unread} unread</b>}
              {chat.last_message?.created_at && <Time at={chat.last_message.created_at} />}
            </header>
            <p className="text">{chat.last_message && textOf(chat.last_message)}</p>
          </div>
        </a>
      ))}
      <ListEnd {...rest} empty={conversations.length === 0 && "No conversations yet."} />
    </>
  );
}

export function ChatPage({ id }: { id: string }) {
  const { user } = useLive();
  const { conversation, messages, unsent, typing, presence, markRead, ...chat } =
    useConversation(id);
  const { nameOf, othersIn, textOf } = useNaming();
  const [text, setText] = useState("");
  const { attachments, ...files } = useAttachments();
  const others = othersIn(conversation);
  const last = messages.at(-1);
  useEffect(() => {
    if (last) markRead().catch(() => {});
    if (last || unsent.length) scrollTo(0, document.body.scrollHeight);
  }, [last, unsent.length, markRead]);

  const allHave = (marker: "read" | "delivered", seq: number) =>
    others.every((other) => (conversation?.markers?.[other]?.[marker] ?? 0) >= seq);
  const receiptOf = ({ seq }: Message) =>
    allHave("read", seq) ? "Read" : allHave("delivered", seq) ? "Delivered" : "Sent";
  function send(event: FormEvent) {
    event.preventDefault();
    setText("");
    files.clear();
    return chat.send({ text, attachments });
  }

  return (
    <div className="chat">
      <Title text={others.map(nameOf).join(", ") || "Conversation"}>
        {presence[others[0]]?.online && <span className="chip">online</span>}
      </Title>
      <ListEnd {...chat} empty={!last && unsent.length === 0 && "Say hello."} />
      <div role="log">
        {messages.map((message) => (
          <p
            key={message.seq}
            className={message.author === user ? "bubble own" : "bubble"}
            dir="auto"
          >
            {conversation?.group && message.author && <small>{nameOf(message.author)}</small>}
            {textOf(message)}
            <Attachments list={message.attachments} />
            {message === last && message.author === user && <small>{receiptOf(message)}</small>}
          </p>
        ))}
        {unsent.map(({ key, text, failure }) => (
          <p key={key} className="bubble own unsent" dir="auto">
            {text}
            <small>{failure ? `Not sent: ${failure.message}` : "Waiting to be sent"}</small>
            {failure && (
              <button type="button" onClick={() => chat.discard(key)}>
                Discard
              </button>
            )}
          </p>
        ))}
        {typing.length > 0 && <small>{typing.map(nameOf).join(", ")} is typing…</small>}
        {files.list}
      </div>
      <form onSubmit={send}>
        {files.button}
        <input
          aria-label="Message…"
          placeholder="Message…"
          value={text}
          onChange={(event) => {
            setText(event.target.value);
            chat.type();
          }}
          required={attachments.length === 0}
        />
        <button type="submit" className="primary" disabled={!files.isReady}>
          Send
        </button>
      </form>
    </div>
  );
}
