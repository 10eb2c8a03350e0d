/** Hooks for the views of a `Live`. Each gives the view's state, with what can be done to it. */
import { createContext, useContext, useSyncExternalStore } from "react";
import type { FeedOptions } from "./live/feed.js";
import type { FeedName } from "./live/feed_name.js";
import type { Live } from "./live/live.js";
import type { Observable } from "./live/view.js";

const LiveContext = createContext<Live | null>(null);

/** Put `<LiveProvider value={live}>` around all that uses these hooks. */
export const LiveProvider = LiveContext.Provider;

export function useLive(): Live {
  const live = useContext(LiveContext);
  if (!live) throw new Error("feedd's hooks need a <LiveProvider> around them");
  return live;
}

export function useView<State>(view: Observable<State>): State {
  return useSyncExternalStore(view.subscribe, view.getState, view.getState);
}

export function useFeed(name?: FeedName, options?: FeedOptions) {
  const feed = useLive().feed(name, options);
  return { ...useView(feed), loadMore: feed.loadMore, showNew: feed.showNew, reload: feed.reload };
}

export function useThread(postId: string) {
  const thread = useLive().thread(postId);
  return { ...useView(thread), loadMore: thread.loadMore, reload: thread.reload };
}

export function useBell() {
  const bell = useLive().bell();
  const { loadMore, reload, markSeen, markRead } = bell;
  return { ...useView(bell), loadMore, reload, markSeen, markRead };
}

export function usePerson(userId: string) {
  const person = useLive().person(userId);
  const { follow, mute, block, reload } = person;
  return { ...useView(person), follow, mute, block, reload };
}

export function useInbox() {
  const inbox = useLive().inbox();
  return { ...useView(inbox), loadMore: inbox.loadMore, reload: inbox.reload };
}

export function useConversation(id: string) {
  const chat = useLive().conversation(id);
  const { loadMore, reload, send, discard, markRead, type } = chat;
  return { ...useView(chat), loadMore, reload, send, discard, markRead, type };
}

export const useUnseen = () => useView(useLive().badge()).unseen;
export const useStatus = () => useView(useLive().connection()).status;
