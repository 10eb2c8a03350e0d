import type { components } from "./generated/schema.js";

/** Every type of the API, by its name in the OpenAPI document. */
export type Schemas = components["schemas"];

export type Post = Schemas["Post"];
export type NewPost = Schemas["NewPost"];
export type Page = Schemas["Page"];
export type Profile = Schemas["Profile"];
export type Relationship = Schemas["Relationships"]["relationships"][number];
export type Notification = Schemas["Notification"];
export type Conversation = Schemas["Conversation"];
export type Message = Schemas["Message"];
export type NewMessage = Schemas["NewMessage"];
export type Presence = Schemas["Presence"];
export type StoredFile = Schemas["File"];
export type Attachment = Schemas["Attachment"];
export type Link = Schemas["Link"];
export type FeeddEvent = Schemas["Event"];

/** What `with=profiles` tells of a user. */
export type BriefProfile = Schemas["Named"][string];
