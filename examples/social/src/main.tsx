import { Feedd, Live } from "feedd";
import { LiveProvider } from "feedd/react";
import { useState } from "react";
import { createRoot } from "react-dom/client";
import { people } from "../demo.js";
import { Shell } from "./shell";
import { Avatar } from "./widgets";
import "./style.css";

async function session(user: string): Promise<{ url: string; token: string }> {
  return (await fetch(`/session?user=${encodeURIComponent(user)}`, { method: "POST" })).json();
}

async function signIn(user: string): Promise<Live> {
  const { url } = await session(user);
  sessionStorage.setItem("user", user);
  const feedd = new Feedd({ url, token: async () => (await session(user)).token });
  return new Live(feedd, user, { storage: localStorage });
}

function Site({ resumed }: { resumed?: Live }) {
  const [live, setLive] = useState(resumed);
  const [problem, setProblem] = useState("");
  const signOut = () => {
    sessionStorage.removeItem("user");
    setLive(undefined);
  };
  if (live) {
    return (
      <LiveProvider value={live}>
        <Shell onSignOut={signOut} />
      </LiveProvider>
    );
  }
  return (
    <main className="sign-in">
      <h1 className="brand">Murmur</h1>
      <p>This is a demo with no real sign-in. Choose a demo user, and another in a second tab.</p>
      {Object.entries(people).map(([id, { name, bio }]) => (
        <button
          key={id}
          type="button"
          onClick={() => signIn(id).then(setLive, () => setProblem("The demo is not running."))}
        >
          <Avatar user={id} />
          <b>{name}</b>
          <small>{bio}</small>
        </button>
      ))}
      <p role="alert">{problem}</p>
    </main>
  );
}

const user = sessionStorage.getItem("user");
const resumed = user ? await signIn(user).catch(() => undefined) : undefined;
createRoot(document.getElementById("site") as HTMLElement).render(<Site resumed={resumed} />);
