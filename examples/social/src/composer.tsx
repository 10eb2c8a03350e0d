import type { NewPost } from "feedd";
import { useLive } from "feedd/react";
import { type FormEvent, useState } from "react";
import { useAttachments } from "./files";
import { Avatar } from "./widgets";

/** feedd parses no text, so the app says what a link, a topic and a mention look like. */
export const TAG = /(https?:\/\/\S*[^\s.,!?)]|(?<![\p{L}\p{N}])[#@][\p{L}\p{N}][\p{L}\p{N}_-]*)/gu;

const tagged = (text: string, sign: string) =>
  (text.match(TAG) ?? []).filter((tag) => tag[0] === sign).map((tag) => tag.slice(1));

export function Composer({ label, fields }: { label: string; fields?: NewPost }) {
  const live = useLive();
  const [text, setText] = useState("");
  const [options, setOptions] = useState<string>();
  const { attachments, ...files } = useAttachments();

  async function publish(event: FormEvent) {
    event.preventDefault();
    if (!files.isReady) return;
    const links = text.match(TAG)?.filter((tag) => tag.startsWith("http"));
    const poll = options ? { options: options.split("\n").filter(Boolean) } : undefined;
    const topics = [...tagged(text, "#"), ...(fields?.topics ?? [])];
    setText("");
    setOptions(undefined);
    try {
      await live.publish({
        ...fields,
        text,
        poll,
        topics,
        mentions: tagged(text, "@"),
        links,
        attachments,
      });
      files.clear();
    } catch (error) {
      setText((typed) => [text, typed].join("\n").trim());
      setOptions(options);
      throw error;
    }
  }

  return (
    <form className="post composer" onSubmit={publish}>
      <Avatar user={live.user} />
      <div>
        <textarea
          aria-label={label}
          placeholder={label}
          value={text}
          onChange={(event) => setText(event.target.value)}
          onKeyDown={({ key, ctrlKey, metaKey, currentTarget }) => {
            if (key === "Enter" && (ctrlKey || metaKey)) currentTarget.form?.requestSubmit();
          }}
          required={attachments.length === 0}
        />
        {files.list}
        {options !== undefined && (
          <textarea
            aria-label="Options"
            placeholder="Two or more options, one on each line"
            value={options}
            onChange={(event) => setOptions(event.target.value)}
            required
          />
        )}
        <footer>
          {files.button}
          <button
            type="button"
            aria-pressed={options !== undefined}
            onClick={() => setOptions(options === undefined ? "" : undefined)}
          >
            Poll
          </button>
          <button type="submit" className="primary" disabled={!files.isReady}>
            Post
          </button>
        </footer>
      </div>
    </form>
  );
}
