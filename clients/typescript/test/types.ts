// It is only compiled, against the installed package.
import { Feedd, FeeddError, Live, type Post } from "feedd";
import { useFeed } from "feedd/react";

const feedd = new Feedd({ url: "", token: async () => "" });
export const post: Post = await feedd.createPost({ text: "a", topics: ["b"] });
export const newer: string = (await feedd.getFeed({ with: ["liked"] })).newer;
for await (const follower of feedd.getFollowers({ userId: "a" })) follower satisfies string;
for await (const page of feedd.getNotifications().pages()) page.unseen satisfies number;
new Live(feedd, "a").feed({ topic: "b" }).subscribe(({ posts }) => posts[0]?.counts.likes);
useFeed("public").newCount satisfies number;

// @ts-expect-error: the post is missing
feedd.like();
// @ts-expect-error: there is no such word
feedd.getFeed({ with: ["loved"] });
// @ts-expect-error: there is no such field
feedd.createPost({ txt: "a" });
// @ts-expect-error: there is no such code
export const isLate = (error: unknown) => error instanceof FeeddError && error.code === "late";
