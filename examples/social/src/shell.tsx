import { useInbox, useLive, useStatus, useUnseen } from "feedd/react";
import { type ReactNode, useEffect, useState, useSyncExternalStore } from "react";
import { BellPage } from "./bell";
import { ChatPage, InboxPage } from "./messages";
import {
  ExplorePage,
  GroupPage,
  HomePage,
  LinksPage,
  SavedPage,
  ThreadPage,
  TopicPage,
} from "./pages";
import { ProfilePage } from "./profile";
import { Icon, type IconName, to } from "./widgets";

const PAGES = new Map<string, (name: string) => ReactNode>([
  ["explore", () => <ExplorePage />],
  ["bell", () => <BellPage />],
  ["messages", () => <InboxPage />],
  ["chat", (name) => <ChatPage id={name} />],
  ["saved", () => <SavedPage />],
  ["links", () => <LinksPage />],
  ["topic", (name) => <TopicPage topic={name} />],
  ["group", (name) => <GroupPage group={name} />],
  ["post", (name) => <ThreadPage id={name} />],
  ["user", (name) => <ProfilePage user={name} />],
]);

function onHashChange(listener: () => void) {
  addEventListener("hashchange", listener);
  return () => removeEventListener("hashchange", listener);
}

/** Any action that fails ends up here, once the store has taken it back. */
function Toast() {
  const [message, setMessage] = useState("");
  useEffect(() => {
    const show = (event: PromiseRejectionEvent) => {
      event.preventDefault();
      setMessage(`That did not work: ${event.reason.message}`);
      setTimeout(() => setMessage(""), 6000);
    };
    addEventListener("unhandledrejection", show);
    return () => removeEventListener("unhandledrejection", show);
  }, []);
  return (
    <p className="toast" role="alert">
      {message}
    </p>
  );
}

export function Shell({ onSignOut }: { onSignOut: () => void }) {
  const { user } = useLive();
  const hash = useSyncExternalStore(onHashChange, () => location.hash || to("home"));
  const [page, name] = [...new URLSearchParams(hash.slice(1))][0] ?? [];
  const tabs: [IconName, string, string, number?][] = [
    ["home", "Home", to("home")],
    ["explore", "Explore", to("explore")],
    ["bell", "Notifications", to("bell"), useUnseen()],
    ["mail", "Messages", to("messages"), useInbox().unread],
    ["bookmark", "Saved", to("saved")],
    ["user", "Profile", to("user", user)],
  ];
  return (
    <div className="shell">
      <nav aria-label="Main">
        <span className="brand">Murmur</span>
        {tabs.map(([icon, label, href, count]) => (
          <a key={icon} href={href} aria-current={href === hash && "page"}>
            <Icon name={icon} />
            <span>{label}</span>
            {!!count && <b className="count">{count}</b>}
          </a>
        ))}
        <button type="button" onClick={onSignOut}>
          <Icon name="leave" />
          <span>Switch user</span>
        </button>
      </nav>
      <main key={hash}>
        <p className="offline" role="status">
          {useStatus() === "offline" && "You are offline. This page will catch up by itself."}
        </p>
        {PAGES.get(page)?.(name) ?? <HomePage />}
      </main>
      <Toast />
    </div>
  );
}
