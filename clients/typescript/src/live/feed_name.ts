import { segment } from "../transport.js";
import type { Post } from "../types.js";

export type FeedName =
  | "home"
  | "public"
  | "bookmarks"
  | { topic: string }
  | { group: string }
  | { list: string }
  | { quotesOf: string }
  | { postsOf: string }
  | { likesOf: string }
  | { pinsOf: string };

interface Kind {
  path: string;
  streams?: boolean;
  /** It is in the order in which its posts were chosen. */
  isChosen?: boolean;
  /** A guess, for showing a post until the feed has been read again. */
  takes?: (draft: Post, subject: string) => boolean;
}

const isOpen = (post: Post) => !post.group && (post.audience ?? "public") === "public";
const fold = (topic: string) => topic.normalize("NFKC").toLowerCase().replace(/^#+/, "");

const KINDS = {
  home: { path: "/feed", streams: true, takes: () => true },
  public: { path: "/feed/public", streams: true, takes: (post) => isOpen(post) && !post.reply_to },
  bookmarks: { path: "/bookmarks", isChosen: true },
  topic: {
    path: "/topics/{}/posts",
    streams: true,
    takes: (post, topic) => isOpen(post) && !!post.topics?.map(fold).includes(fold(topic)),
  },
  group: { path: "/groups/{}/posts", streams: true, takes: (post, group) => post.group === group },
  list: { path: "/lists/{}/posts", streams: true },
  quotesOf: { path: "/post/{}/quotes", streams: true, takes: (post, id) => post.repost_of === id },
  postsOf: { path: "/users/{}/posts", takes: (post, user) => post.author === user && !post.group },
  likesOf: { path: "/users/{}/likes", isChosen: true },
  pinsOf: { path: "/users/{}/pins", isChosen: true },
} satisfies Record<string, Kind>;

export function describe(name: FeedName) {
  const [key, subject] = typeof name === "string" ? [name, ""] : (Object.entries(name)[0] ?? []);
  const kind: Kind | undefined = KINDS[key as keyof typeof KINDS];
  if (!kind) throw new TypeError(`there is no feed ${JSON.stringify(name)}`);
  return {
    streams: kind.streams,
    isChosen: kind.isChosen,
    path: () => kind.path.replace("{}", () => segment(subject)),
    takes: (draft: Post) => !draft.comment && kind.takes?.(draft, subject ?? "") === true,
  };
}
