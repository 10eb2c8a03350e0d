/** The demo's made-up people and places, which the site and its back end share. */

/** @type {Record<string, { name: string, bio: string, private?: boolean }>} */
export const people = {
  alice: { name: "Alice", bio: "Bikes, books and bad puns." },
  bob: { name: "Bob", bio: "Learning to bake, one brick at a time." },
  carol: { name: "Carol", bio: "Four square metres of jungle." },
  dave: { name: "Dave", bio: "Mostly here to read.", private: true },
  "captain-comet": { name: "Captain Comet", bio: "Back in 76 years." },
};

export const groups = { bakers: "Bakers", stargazers: "Stargazers" };
export const topics = ["baking", "garden", "space", "cycling"];

/** As in feedd's setting `reactions.kinds`. */
export const reactions = ["🎉", "😂", "👀"];
