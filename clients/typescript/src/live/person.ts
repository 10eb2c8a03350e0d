import type { Profile, Relationship } from "../types.js";
import { type Change, Optimistic } from "./optimistic.js";
import type { StreamEvent } from "./stream.js";
import { BRIEFLY, changesAccess, type Loading, type Shared, View } from "./view.js";

interface Known {
  /** Missing across a block. */
  profile?: Profile;
  relationship: Relationship;
}

export interface PersonState extends Loading, Known {}

function related(known: Known, change: Partial<Relationship>): Known {
  const relationship = { ...known.relationship, ...change };
  const gain = Number(relationship.following) - Number(known.relationship.following);
  const profile = known.profile && { ...known.profile, followers: known.profile.followers + gain };
  return { profile, relationship };
}

/** A user's profile, and how the reader stands to them. Its changes show at once. */
export class Person extends View<PersonState> {
  private readonly known: Optimistic<Known>;

  constructor(
    shared: Shared,
    private readonly userId: string,
  ) {
    super(shared);
    const none = { following: false, followed_by: false, muting: false, blocking: false };
    this.known = new Optimistic({ relationship: { id: userId, ...none } }, () => shared.changed());
  }

  /** A private user is asked first. */
  follow = (on = true): Promise<void> => {
    const { feedd } = this.shared;
    const { userId } = this;
    const asks = this.known.value.profile?.private === true;
    return this.change(
      (known) =>
        on && known.relationship.following
          ? known
          : related(known, { following: on && !asks, requested: on && asks }),
      async () => {
        if (on) return feedd.askToFollow({ userId });
        await feedd.withdrawFollowRequest({ userId });
        await feedd.unfollow({ userId });
      },
    );
  };

  mute = (on = true): Promise<void> =>
    this.change(
      (known) => related(known, { muting: on }),
      () => this.shared.feedd[on ? "mute" : "unmute"]({ userId: this.userId }),
    );

  block = (on = true): Promise<void> =>
    this.change(
      (known) =>
        related(known, { blocking: on, ...(on && { following: false, requested: false }) }),
      () => this.shared.feedd[on ? "block" : "unblock"]({ userId: this.userId }),
    );

  override hear(event: StreamEvent): void {
    if (changesAccess(event)) void this.reload();
  }

  protected build(): PersonState {
    return { ...this.known.value, ...this.loadingState };
  }

  protected async load(): Promise<void> {
    const { feedd } = this.shared;
    const [{ users }, { relationships }] = await Promise.all([
      feedd.getUsers({ id: [this.userId] }, BRIEFLY),
      feedd.getRelationships({ id: [this.userId] }, BRIEFLY),
    ]);
    this.known.confirm((known) => ({
      profile: users[0],
      relationship: relationships[0] ?? known.relationship,
    }));
  }

  private async change(change: Change<Known>, send: () => Promise<undefined>): Promise<void> {
    try {
      await this.known.attempt(change, send);
    } finally {
      void this.reload();
    }
  }
}
