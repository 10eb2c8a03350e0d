/** What a user's choice does to a post and its counts. */
import type { Post } from "../types.js";
import type { Change } from "./optimistic.js";

const moved = (count = 0, before: unknown, after: unknown) =>
  Math.max(count + Number(!!after) - Number(!!before), 0);

export const setLiked =
  (liked: boolean): Change<Post> =>
  (post) => ({
    ...post,
    liked,
    counts: { ...post.counts, likes: moved(post.counts.likes, post.liked, liked) },
  });

export const setReposted =
  (reposted: string | null): Change<Post> =>
  (post) => ({
    ...post,
    reposted,
    counts: { ...post.counts, reposts: moved(post.counts.reposts, post.reposted, reposted) },
  });

export const setReaction =
  (kind: string, on: boolean): Change<Post> =>
  (post) => {
    const own = post.reactions ?? [];
    const counts = new Map(Object.entries(post.counts.reactions ?? {}));
    counts.set(kind, moved(counts.get(kind), own.includes(kind), on));
    if (counts.get(kind) === 0) counts.delete(kind);
    return {
      ...post,
      reactions: [...own.filter((each) => each !== kind), ...(on ? [kind] : [])],
      counts: { ...post.counts, reactions: Object.fromEntries(counts) },
    };
  };

export const setVote =
  (vote: number): Change<Post> =>
  (post) => {
    const votes = post.poll?.votes?.map((count, n) => moved(count, n === post.vote, n === vote));
    return { ...post, vote, poll: post.poll && { ...post.poll, votes } };
  };
