import type { LiveNotification } from "feedd";
import { useBell, useLive } from "feedd/react";
import { useEffect, useState } from "react";
import { Avatar, ListEnd, Name, Time, Title, to } from "./widgets";

const DEEDS = new Map([
  ["like", "liked your post"],
  ["reaction", "reacted to your post"],
  ["repost", "reposted your post"],
  ["reply", "replied to you"],
  ["quote", "quoted you"],
  ["mention", "mentioned you"],
  ["follow", "followed you"],
  ["follow_request", "asks to follow you"],
  ["follow_accepted", "let you follow them"],
]);

function Item({ item, onChange }: { item: LiveNotification; onChange: () => void }) {
  const { feedd } = useLive();
  const { type, count, post, seen } = item;
  const [userId = "someone"] = item.users;
  const [wasSeen] = useState(seen);
  return (
    <article className={wasSeen && seen ? "post" : "post unseen"}>
      <Avatar user={userId} />
      <div>
        <header>
          <span>
            <Name user={userId} /> {count > 1 && `and ${count - 1} more `}
            {DEEDS.get(type) ?? type}
          </span>
          <Time at={item.updated_at} />
        </header>
        {post && (
          <a className="text" href={to("post", post.id)}>
            {post.text}
          </a>
        )}
        {type === "follow_request" && (
          <footer>
            <button
              type="button"
              className="primary"
              onClick={() => feedd.acceptFollower({ userId }).then(onChange)}
            >
              Accept
            </button>
            <button type="button" onClick={() => feedd.removeFollower({ userId }).then(onChange)}>
              Decline
            </button>
          </footer>
        )}
      </div>
    </article>
  );
}

export function BellPage() {
  const { notifications, unseen, markSeen, reload, ...rest } = useBell();
  useEffect(() => {
    if (unseen > 0 && notifications.length > 0) void markSeen();
  }, [unseen, notifications, markSeen]);
  return (
    <>
      <Title text="Notifications" />
      {notifications.map((item) => (
        <Item key={item.id} item={item} onChange={reload} />
      ))}
      <ListEnd {...rest} empty={notifications.length === 0 && "Nothing has happened yet."} />
    </>
  );
}
