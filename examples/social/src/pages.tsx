import type { FeedName } from "feedd";
import { useFeed, useLive, useThread } from "feedd/react";
import { groups, topics } from "../demo.js";
import { Composer } from "./composer";
import { PostCard } from "./post";
import { ListEnd, Title, to, useList } from "./widgets";

export function Posts({ name, empty }: { name: FeedName; empty: string }) {
  const { posts, newCount, showNew, ...rest } = useFeed(name);
  return (
    <>
      <div className="new" aria-live="polite">
        {newCount > 0 && (
          <button type="button" className="primary" onClick={showNew}>
            {newCount} new {newCount === 1 ? "post" : "posts"}
          </button>
        )}
      </div>
      {posts.map((post) => (
        <PostCard key={post.key ? `${post.author} ${post.key}` : post.id} post={post} />
      ))}
      <ListEnd {...rest} empty={posts.length === 0 && empty} />
    </>
  );
}

export function HomePage() {
  return (
    <>
      <Title text="Home" />
      <Composer label="What is new?" />
      <Posts name="home" empty="Nothing here yet. Find someone to follow under Explore." />
    </>
  );
}

export function ExplorePage() {
  return (
    <>
      <Title text="Explore" />
      <p className="chips">
        {topics.map((topic) => (
          <a key={topic} className="chip" href={to("topic", topic)}>
            #{topic}
          </a>
        ))}
        {Object.entries(groups).map(([group, name]) => (
          <a key={group} className="chip" href={to("group", group)}>
            {name}
          </a>
        ))}
      </p>
      <Posts name="public" empty="Nobody has posted yet." />
    </>
  );
}

export function SavedPage() {
  return (
    <>
      <Title text="Saved">
        <a className="chip" href={to("links")}>
          Your links
        </a>
      </Title>
      <Posts name="bookmarks" empty="The posts that you bookmark are kept here." />
    </>
  );
}

export function LinksPage() {
  const { feedd } = useLive();
  const [links, reread] = useList(feedd.getLinks);
  return (
    <>
      <Title text="Your links" />
      {links?.map(({ code, url, short_url, clicks, disabled }) => (
        <p key={code} className="upload link">
          <span>
            <a href={short_url}>{code}</a> {url}
          </span>
          <b>
            {clicks} {clicks === 1 ? "click" : "clicks"}
          </b>
          <button
            type="button"
            onClick={() => feedd.changeLink({ code, disabled: !disabled }).then(reread)}
          >
            {disabled ? "Enable" : "Disable"}
          </button>
        </p>
      ))}
      <ListEnd
        loading={!links}
        empty={!links?.length && "Each link that you post is counted here."}
      />
    </>
  );
}

export function TopicPage({ topic }: { topic: string }) {
  const { feedd } = useLive();
  const [followed, reread] = useList(feedd.getTopics);
  const isOn = followed?.includes(topic.toLowerCase());
  const toggle = () => feedd[isOn ? "unfollowTopic" : "followTopic"]({ topic }).then(reread);
  return (
    <>
      <Title text={`#${topic}`}>
        <button type="button" className={isOn ? "chip" : "primary"} onClick={toggle}>
          {isOn ? "Unfollow" : "Follow"}
        </button>
      </Title>
      <Composer label={`Post about #${topic}`} fields={{ topics: [topic] }} />
      <Posts name={{ topic }} empty="Nobody has posted about this yet." />
    </>
  );
}

export function GroupPage({ group }: { group: string }) {
  const { feedd, user: userId } = useLive();
  const [joined, reread] = useList(feedd.getGroups);
  const isIn = joined?.includes(group);
  const toggle = () => feedd[isIn ? "leaveGroup" : "joinGroup"]({ group, userId }).then(reread);
  return (
    <>
      <Title text={new Map(Object.entries(groups)).get(group) ?? group}>
        <button type="button" className={isIn ? "chip" : "primary"} onClick={toggle}>
          {isIn ? "Leave" : "Join"}
        </button>
      </Title>
      {isIn && <Composer label="Write to the group" fields={{ group }} />}
      <Posts name={{ group }} empty="This group has no posts yet." />
    </>
  );
}

export function ThreadPage({ id }: { id: string }) {
  const { ancestors, focus, replies, ...rest } = useThread(id);
  const card = ({ id, post, depth }: (typeof replies)[0]) =>
    post ? (
      <PostCard key={id} post={post} depth={depth} />
    ) : (
      <p key={id} className="note">
        This post is not available.
      </p>
    );
  return (
    <>
      <Title text="Thread" />
      {ancestors.map(card)}
      {focus && card(focus)}
      {focus?.post && <Composer label="Write a reply" fields={{ reply_to: focus.id }} />}
      {replies.map(card)}
      <ListEnd {...rest} empty={replies.length === 0 && "No replies yet."} />
    </>
  );
}
