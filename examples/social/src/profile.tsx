import { useLive, usePerson } from "feedd/react";
import { Posts } from "./pages";
import { Report } from "./report";
import { Avatar, ListEnd, Title } from "./widgets";

export function ProfilePage({ user }: { user: string }) {
  const isOwn = useLive().user === user;
  const { profile, relationship, follow, mute, block, loading, error } = usePerson(user);
  const { following, requested, muting, blocking } = relationship;
  const isOn = following || requested;
  return (
    <>
      <Title text={String(profile?.data?.name ?? user)}>
        {profile && !isOwn && !blocking && (
          <button type="button" className={isOn ? "chip" : "primary"} onClick={() => follow(!isOn)}>
            {following ? "Unfollow" : requested ? "Requested" : "Follow"}
          </button>
        )}
      </Title>
      <section className="post profile">
        <Avatar user={user} />
        <div>
          <header>
            @{user} {profile?.private && "(private)"}
          </header>
          <p className="text">{String(profile?.data?.bio ?? "")}</p>
          {profile && (
            <p className="text">
              <b>{profile.followers}</b> followers, <b>{profile.following}</b> following
            </p>
          )}
          {!isOwn && !loading && (
            <footer>
              <button type="button" onClick={() => mute(!muting)}>
                {muting ? "Unmute" : "Mute"}
              </button>
              <button type="button" onClick={() => block(!blocking)}>
                {blocking ? "Unblock" : "Block"}
              </button>
              <Report about={{ user }} />
            </footer>
          )}
        </div>
      </section>
      {profile && (isOwn || following || !profile.private) ? (
        <Posts name={{ postsOf: user }} empty="No posts yet." />
      ) : (
        <ListEnd loading={loading} error={error} empty="These posts are not open to you." />
      )}
    </>
  );
}
