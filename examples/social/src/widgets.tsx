import type { Loading } from "feedd";
import { useLive } from "feedd/react";
import { type ReactNode, useCallback, useEffect, useRef, useState } from "react";

/** The address of a page. */
export const to = (page: string, name?: string) =>
  name ? `#${page}=${encodeURIComponent(name)}` : `#${page}`;

const ICONS = {
  home: "M4 20V10l8-6 8 6v10h-5v-6H9v6z",
  explore: "M12 3a9 9 0 1 0 .01 0M15.5 8.5l-2 5-5 2 2-5z",
  bell: "M5 17h14l-1.5-2.5V10a5.5 5.5 0 0 0-11 0v4.5zM10 20h4",
  mail: "M4 6h16v12H4zM4 7l8 6 8-6",
  bookmark: "M7 4h10v16l-5-4-5 4z",
  user: "M12 4a4 4 0 1 0 .01 0M4.5 20a7.5 5.5 0 0 1 15 0",
  leave: "M10 4H5v16h5M10 12h10m-4-4 4 4-4 4",
  reply: "M4 5h16v11h-9l-4 4v-4H4z",
  repost: "M5 12V7h13m-3-3 3 3-3 3M19 12v5H6m3 3-3-3 3-3",
  like: "M12 20 5 13a4.5 4.5 0 0 1 7-6 4.5 4.5 0 0 1 7 6z",
  more: "M5 12h.5M12 12h.5M19 12h.5",
};
export type IconName = keyof typeof ICONS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg viewBox="0 0 24 24" aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}

export function Avatar({ user }: { user: string }) {
  const hue = [...user].reduce((sum, letter) => (sum * 37 + letter.charCodeAt(0)) % 360, 0);
  return (
    <span className="avatar" style={{ background: `hsl(${hue} 55% 38%)` }} aria-hidden="true">
      {[...user][0]}
    </span>
  );
}

export function Name({ user }: { user: string }) {
  const name = useLive().profileOf(user)?.data.name;
  return (
    <a className="name" href={to("user", user)}>
      {String(name ?? user)}
    </a>
  );
}

export function Time({ at }: { at: string }) {
  const isToday = new Date(at).toDateString() === new Date().toDateString();
  const style = isToday ? ({ timeStyle: "short" } as const) : ({ dateStyle: "medium" } as const);
  return <time dateTime={at}>{new Date(at).toLocaleString(undefined, style)}</time>;
}

/** The focus goes to a new page's title, so that the keyboard carries on from there. */
export function Title({ text, children }: { text: string; children?: ReactNode }) {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => heading.current?.focus(), []);
  return (
    <header className="title">
      <h1 ref={heading} tabIndex={-1}>
        {text}
      </h1>
      {children}
    </header>
  );
}

interface ListEndProps extends Loading {
  hasMore?: boolean;
  loadMore?: () => void;
  /** What to say if the list has nothing. */
  empty?: string | false;
}

export function ListEnd({ loading, error, hasMore, loadMore, empty }: ListEndProps) {
  if (loading) return <p className="note loading">Loading…</p>;
  if (error?.code === "not_found") return <p className="note">This is private, or it is gone.</p>;
  if (error) return <p className="note">This cannot be loaded: {error.message}.</p>;
  if (!hasMore) return empty && <p className="note">{empty}</p>;
  return (
    <button type="button" className="wide" onClick={loadMore}>
      Show more
    </button>
  );
}

/** A list that needs no live state, with a function that reads it again. */
export function useList<Item>(read: () => AsyncIterable<Item>) {
  const [items, setItems] = useState<Item[]>();
  const reread = useCallback(async () => {
    const all = [];
    for await (const item of read()) all.push(item);
    setItems(all);
  }, [read]);
  useEffect(() => void reread(), [reread]);
  return [items, reread] as const;
}
