import { isPlainRepost, type LivePost } from "feedd";
import { useLive } from "feedd/react";
import { useEffect, useRef } from "react";
import { reactions } from "../demo.js";
import { TAG } from "./composer";
import { Attachments } from "./files";
import { Report } from "./report";
import { Avatar, Icon, type IconName, Name, Time, to } from "./widgets";

/** React writes each piece as text, so nothing that a user types can become markup. */
function Text({ post: { text, links } }: { post: LivePost }) {
  const pieces = text.split(TAG).map((piece, n) => ({ piece, key: n, isTag: n % 2 === 1 }));
  return (
    <p className="text" dir="auto">
      {pieces.map(({ piece, key, isTag }) =>
        isTag && piece.startsWith("http") ? (
          <a key={key} href={links?.find(({ url }) => url === piece)?.short_url} rel="noreferrer">
            {piece}
          </a>
        ) : isTag ? (
          <a key={key} href={to(piece[0] === "#" ? "topic" : "user", piece.slice(1))}>
            {piece}
          </a>
        ) : (
          piece
        ),
      )}
    </p>
  );
}

function Poll({ post }: { post: LivePost }) {
  const live = useLive();
  const { options = [], votes = [] } = post.poll ?? {};
  const total = votes.reduce((sum, count) => sum + count, 0) || 1;
  return [...options.entries()].map(([n, option]) => (
    <button
      key={n}
      type="button"
      className="option"
      style={{ backgroundSize: `${(100 * votes[n]) / total}% 100%` }}
      aria-pressed={post.vote === n}
      onClick={() => live.vote(post.id, n)}
    >
      {option} <b>{votes[n]}</b>
    </button>
  ));
}

function Actions({ post }: { post: LivePost }) {
  const live = useLive();
  const { id, counts, author } = post;
  const toggles: [IconName, boolean, number?][] = [
    ["repost", !!post.reposted, counts.reposts],
    ["like", !!post.liked, counts.likes],
    ["bookmark", !!post.bookmarked],
  ];
  const reaction = (kind: string) => {
    const on = !!post.reactions?.includes(kind);
    return (
      <button key={kind} type="button" aria-pressed={on} onClick={() => live.react(id, kind, !on)}>
        {kind} {counts.reactions?.[kind]}
      </button>
    );
  };
  return (
    <footer>
      <a href={to("post", id)} aria-label={`replies: ${counts.replies}`}>
        <Icon name="reply" /> {counts.replies || ""}
      </a>
      {toggles.map(([name, on, count]) => (
        <button
          key={name}
          type="button"
          className={name}
          aria-label={count ? `${name}: ${count}` : name}
          aria-pressed={on}
          onClick={() => live[name as "like" | "repost" | "bookmark"](id, !on)}
        >
          <Icon name={name} /> {count || ""}
        </button>
      ))}
      {reactions.filter((kind) => counts.reactions?.[kind]).map(reaction)}
      <details name="more">
        <summary aria-label="more">
          <Icon name="more" />
        </summary>
        <div className="menu">
          <div>{reactions.map(reaction)}</div>
          {author === live.user ? (
            <button type="button" onClick={() => live.delete(id)}>
              Delete
            </button>
          ) : (
            <>
              <button type="button" onClick={() => live.person(author).mute()}>
                Mute {author}
              </button>
              <Report about={{ post: id }} />
            </>
          )}
        </div>
      </details>
    </footer>
  );
}

export function PostCard({ post: given, depth = 0 }: { post: LivePost; depth?: number }) {
  const live = useLive();
  const post = (isPlainRepost(given) && given.original) || given;
  const card = useRef<HTMLElement>(null);
  useEffect(() => {
    const observer = new IntersectionObserver(
      ([seen]) => seen.isIntersecting && live.lookAt(given.id),
    );
    if (card.current) observer.observe(card.current);
    return () => observer.disconnect();
  }, [live, given.id]);

  return (
    <article
      ref={card}
      className="post"
      style={{ marginLeft: `${Math.min(depth, 4)}rem` }}
      inert={post.pending}
    >
      <Avatar user={post.author} />
      <div>
        <header>
          <Name user={post.author} />
          {post.group && <a href={to("group", post.group)}>in {post.group}</a>}
          {post.reply_to && !depth && <a href={to("post", post.reply_to)}>replied</a>}
          {post !== given && (
            <span>
              via <Name user={given.author} />
            </span>
          )}
          <Time at={post.created_at} />
        </header>
        <Text post={post} />
        <Attachments list={post.attachments} />
        <Poll post={post} />
        {post.original && (
          <blockquote>
            <Name user={post.original.author} />
            <Text post={post.original} />
          </blockquote>
        )}
        <Actions post={post} />
      </div>
    </article>
  );
}
