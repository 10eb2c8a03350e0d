// Written by `tools/clients generate` from the OpenAPI document. Do not edit.

export const routes = {
  /** The caller's bookmarks */
  getBookmarks: { method: "GET", path: "/bookmarks", query: ["limit", "cursor", "exclude", "with", "order"], takesUser: true, items: "posts" },
  /** The posts that a user has pinned */
  getPins: { method: "GET", path: "/users/{userId}/pins", query: ["limit", "cursor", "with", "exclude", "order"], takesUser: true, items: "posts" },
  /** Bookmark a post */
  bookmark: { method: "PUT", path: "/post/{postId}/bookmark", takesUser: true },
  /** Remove a bookmark */
  unbookmark: { method: "DELETE", path: "/post/{postId}/bookmark", takesUser: true },
  /** Bookmark a post */
  bookmarkByKey: { method: "PUT", path: "/users/{userId}/posts/{key}/bookmark", takesUser: true },
  /** Remove a bookmark */
  unbookmarkByKey: { method: "DELETE", path: "/users/{userId}/posts/{key}/bookmark", takesUser: true },
  /** Pin one's own post */
  pin: { method: "PUT", path: "/post/{postId}/pin", takesUser: true },
  /** Unpin a post */
  unpin: { method: "DELETE", path: "/post/{postId}/pin", takesUser: true },
  /** Pin one's own post */
  pinByKey: { method: "PUT", path: "/users/{userId}/posts/{key}/pin", takesUser: true },
  /** Unpin a post */
  unpinByKey: { method: "DELETE", path: "/users/{userId}/posts/{key}/pin", takesUser: true },
  /** What has happened, oldest first */
  getEvents: { method: "GET", path: "/events", query: ["cursor", "limit"], items: "events" },
  /** Send one chunk of a file */
  putChunk: { method: "PUT", path: "/chunks/{hash}", takesUser: true, sends: "application/octet-stream" },
  /** The caller's files, or what has changed among them */
  getFiles: { method: "GET", path: "/files", query: ["limit", "cursor", "since"], takesUser: true, items: "files" },
  /** Save a version of a file */
  saveFile: { method: "POST", path: "/files", takesUser: true, sends: "application/json" },
  /** The latest version of a file */
  getFile: { method: "GET", path: "/files/{fileId}", takesUser: true },
  /** Delete a file with all its versions */
  deleteFile: { method: "DELETE", path: "/files/{fileId}", query: ["base"], takesUser: true },
  /** The versions of a file, latest first */
  getVersions: { method: "GET", path: "/files/{fileId}/versions", query: ["limit", "cursor"], takesUser: true, items: "versions" },
  /** Delete an earlier version */
  deleteVersion: { method: "DELETE", path: "/files/{fileId}/versions/{version}", takesUser: true },
  /** The bytes of a file */
  getContent: { method: "GET", path: "/files/{fileId}/content", query: ["version", "thumbnail"], takesUser: true, isRaw: true },
  /** Those who ask to follow the caller */
  getFollowRequests: { method: "GET", path: "/follow-requests", query: ["limit", "cursor", "with"], takesUser: true, items: "users" },
  /** Ask to follow a private user */
  askToFollow: { method: "PUT", path: "/follow-requests/{userId}", takesUser: true },
  /** Withdraw a request to follow */
  withdrawFollowRequest: { method: "DELETE", path: "/follow-requests/{userId}", takesUser: true },
  /** A group's posts */
  getGroupPosts: { method: "GET", path: "/groups/{group}/posts", query: ["limit", "cursor", "since", "exclude", "with", "order", "explain", "post"], takesUser: true, items: "posts" },
  /** The caller's groups */
  getGroups: { method: "GET", path: "/groups", query: ["limit", "cursor"], takesUser: true, items: "groups" },
  /** A group */
  getGroup: { method: "GET", path: "/groups/{group}", takesUser: true },
  /** Make or change a group */
  putGroup: { method: "PUT", path: "/groups/{group}", sends: "application/json" },
  /** Delete a group and its posts */
  deleteGroup: { method: "DELETE", path: "/groups/{group}" },
  /** A group's members */
  getGroupMembers: { method: "GET", path: "/groups/{group}/members", query: ["limit", "cursor", "with", "role"], takesUser: true, items: "users" },
  /** Join a group, ask to, or set a user's role in it */
  joinGroup: { method: "PUT", path: "/groups/{group}/members/{userId}", takesUser: true, sends: "application/json" },
  /** Remove a member from a group */
  leaveGroup: { method: "DELETE", path: "/groups/{group}/members/{userId}", takesUser: true, sends: "application/json" },
  /** The home feed */
  getFeed: { method: "GET", path: "/feed", query: ["limit", "cursor", "since", "exclude", "with", "order", "repeats", "explain", "post"], takesUser: true, items: "posts" },
  /** A feed, live */
  streamFeed: { method: "GET", path: "/feed/stream", query: ["since", "exclude", "repeats", "feed", "with", "watch", "seconds", "presence", "earlier", "also"], takesUser: true, isRaw: true },
  /** The replies to a post */
  getReplies: { method: "GET", path: "/post/{postId}/replies", query: ["limit", "cursor", "since", "exclude", "with", "order"], takesUser: true, items: "posts" },
  /** The replies to a post */
  getRepliesByKey: { method: "GET", path: "/users/{userId}/posts/{key}/replies", query: ["limit", "cursor", "since", "exclude", "with", "order"], takesUser: true, items: "posts" },
  /** One author's posts */
  getUserPosts: { method: "GET", path: "/users/{userId}/posts", query: ["limit", "cursor", "since", "exclude", "with", "order"], takesUser: true, items: "posts" },
  /** Post, reply, repost or quote */
  createPost: { method: "POST", path: "/post", takesUser: true, sends: "application/json" },
  /** Several posts */
  getPosts: { method: "GET", path: "/posts", query: ["ids", "with"], takesUser: true },
  /** A post */
  getPost: { method: "GET", path: "/post/{postId}", query: ["with"], takesUser: true },
  /** Edit or hide a post */
  editPost: { method: "PATCH", path: "/post/{postId}", takesUser: true, sends: "application/json" },
  /** Delete a post */
  deletePost: { method: "DELETE", path: "/post/{postId}", takesUser: true },
  /** A post, by the app's key */
  getPostByKey: { method: "GET", path: "/users/{userId}/posts/{key}", query: ["with"], takesUser: true },
  /** Edit or hide a post, by the app's key */
  editPostByKey: { method: "PATCH", path: "/users/{userId}/posts/{key}", takesUser: true, sends: "application/json" },
  /** Delete a post, or record a key as deleted */
  deletePostByKey: { method: "DELETE", path: "/users/{userId}/posts/{key}", takesUser: true },
  /** Who likes a post */
  getLikers: { method: "GET", path: "/post/{postId}/likes", query: ["limit", "cursor", "with"], takesUser: true, items: "users" },
  /** Who likes a post */
  getLikersByKey: { method: "GET", path: "/users/{userId}/posts/{key}/likes", query: ["limit", "cursor", "with"], takesUser: true, items: "users" },
  /** Like a post */
  like: { method: "PUT", path: "/post/{postId}/like", takesUser: true },
  /** Take a like back */
  unlike: { method: "DELETE", path: "/post/{postId}/like", takesUser: true },
  /** Like a post */
  likeByKey: { method: "PUT", path: "/users/{userId}/posts/{key}/like", takesUser: true },
  /** Take a like back */
  unlikeByKey: { method: "DELETE", path: "/users/{userId}/posts/{key}/like", takesUser: true },
  /** Make a user private, or suspend them */
  setStanding: { method: "PATCH", path: "/users/{userId}", sends: "application/json" },
  /** Erase a user */
  eraseUser: { method: "DELETE", path: "/users/{userId}" },
  /** A user's counts and account status */
  getUser: { method: "GET", path: "/users/{userId}", takesUser: true },
  /** All that is held on a user */
  exportUser: { method: "GET", path: "/users/{userId}/export", isRaw: true },
  /** How the caller stands to some users */
  getRelationships: { method: "GET", path: "/relationships", query: ["id"], takesUser: true },
  /** Who follows a user */
  getFollowers: { method: "GET", path: "/users/{userId}/followers", query: ["limit", "cursor", "with"], takesUser: true, items: "users" },
  /** Whom a user follows */
  getFollowing: { method: "GET", path: "/users/{userId}/following", query: ["limit", "cursor", "with"], takesUser: true, items: "users" },
  /** Whom the caller mutes */
  getMutes: { method: "GET", path: "/mutes", query: ["limit", "cursor", "with"], takesUser: true, items: "users" },
  /** Whom the caller blocks */
  getBlocks: { method: "GET", path: "/blocks", query: ["limit", "cursor", "with"], takesUser: true, items: "users" },
  /** Follow a user */
  follow: { method: "PUT", path: "/following/{userId}", takesUser: true },
  /** Unfollow a user */
  unfollow: { method: "DELETE", path: "/following/{userId}", takesUser: true },
  /** Remove a follower */
  removeFollower: { method: "DELETE", path: "/followers/{userId}", takesUser: true },
  /** Accept a request to follow */
  acceptFollower: { method: "PUT", path: "/followers/{userId}", takesUser: true },
  /** Mute a user */
  mute: { method: "PUT", path: "/mutes/{userId}", takesUser: true, sends: "application/json" },
  /** Unmute a user */
  unmute: { method: "DELETE", path: "/mutes/{userId}", takesUser: true },
  /** Block a user */
  block: { method: "PUT", path: "/blocks/{userId}", takesUser: true },
  /** Unblock a user */
  unblock: { method: "DELETE", path: "/blocks/{userId}", takesUser: true },
  /** Whether the process runs */
  getHealth: { method: "GET", path: "/healthz" },
  /** Whether the process can serve */
  getReadiness: { method: "GET", path: "/readyz" },
  /** This description */
  getOpenApi: { method: "GET", path: "/openapi.json" },
  /** Every public post */
  getPublicFeed: { method: "GET", path: "/feed/public", query: ["limit", "cursor", "since", "exclude", "with", "order", "explain", "post"], takesUser: true, items: "posts" },
  /** The quotes of a post */
  getQuotes: { method: "GET", path: "/post/{postId}/quotes", query: ["limit", "cursor", "since", "exclude", "with", "order"], takesUser: true, items: "posts" },
  /** The quotes of a post */
  getQuotesByKey: { method: "GET", path: "/users/{userId}/posts/{key}/quotes", query: ["limit", "cursor", "since", "exclude", "with", "order"], takesUser: true, items: "posts" },
  /** The posts that the user likes; only for them */
  getLikedPosts: { method: "GET", path: "/users/{userId}/likes", query: ["limit", "cursor", "exclude", "with", "order"], takesUser: true, items: "posts" },
  /** Up to 100 profiles */
  getUsers: { method: "GET", path: "/users", query: ["id"], takesUser: true },
  /** The caller's links, latest first */
  getLinks: { method: "GET", path: "/links", query: ["limit", "cursor"], takesUser: true, items: "links" },
  /** Make a short link */
  createLink: { method: "POST", path: "/links", takesUser: true, sends: "application/json" },
  /** A link and its clicks */
  getLink: { method: "GET", path: "/links/{code}", takesUser: true },
  /** Change or disable a link */
  changeLink: { method: "PATCH", path: "/links/{code}", takesUser: true, sends: "application/json" },
  /** The posts of a list's members */
  getListPosts: { method: "GET", path: "/lists/{list}/posts", query: ["limit", "cursor", "since", "exclude", "with", "order", "explain", "post"], takesUser: true, items: "posts" },
  /** The caller's lists */
  getLists: { method: "GET", path: "/lists", query: ["limit", "cursor"], takesUser: true, items: "lists" },
  /** A list's members */
  getListMembers: { method: "GET", path: "/lists/{list}/members", query: ["limit", "cursor", "with"], takesUser: true, items: "users" },
  /** Add a user to a list */
  addToList: { method: "PUT", path: "/lists/{list}/members/{userId}", takesUser: true },
  /** Take a user off a list */
  removeFromList: { method: "DELETE", path: "/lists/{list}/members/{userId}", takesUser: true },
  /** Delete a list */
  deleteList: { method: "DELETE", path: "/lists/{list}", takesUser: true },
  /** How far the caller has read */
  getMarker: { method: "GET", path: "/feed/marker", query: ["repeats"], takesUser: true },
  /** Move the marker forward */
  moveMarker: { method: "PUT", path: "/feed/marker", query: ["repeats"], takesUser: true, sends: "application/json" },
  /** The caller's conversations, latest first */
  getConversations: { method: "GET", path: "/conversations", query: ["limit", "cursor", "with"], takesUser: true, items: "conversations" },
  /** Start a conversation */
  startConversation: { method: "POST", path: "/conversations", takesUser: true, sends: "application/json" },
  /** All that has happened in the caller's conversations */
  getConversationChanges: { method: "GET", path: "/conversations/changes", query: ["limit", "cursor", "since"], takesUser: true, items: "messages" },
  /** Who may write to the caller */
  getMessageSettings: { method: "GET", path: "/conversations/settings", takesUser: true },
  /** Change who may write to the caller */
  changeMessageSettings: { method: "PATCH", path: "/conversations/settings", takesUser: true, sends: "application/json" },
  /** A conversation, with its members' markers */
  getConversation: { method: "GET", path: "/conversations/{conversationId}", query: ["with"], takesUser: true },
  /** Replace a group's data */
  describeConversation: { method: "PATCH", path: "/conversations/{conversationId}", takesUser: true, sends: "application/json" },
  /** Add a member to a group */
  addToConversation: { method: "PUT", path: "/conversations/{conversationId}/members/{userId}", takesUser: true },
  /** Leave a group, or as its owner remove a member */
  removeFromConversation: { method: "DELETE", path: "/conversations/{conversationId}/members/{userId}", takesUser: true },
  /** A conversation's messages, newest first */
  getMessages: { method: "GET", path: "/conversations/{conversationId}/messages", query: ["limit", "cursor", "after"], takesUser: true, items: "messages" },
  /** Send a message */
  sendMessage: { method: "POST", path: "/conversations/{conversationId}/messages", takesUser: true, sends: "application/json" },
  /** Edit one's own message */
  editMessage: { method: "PATCH", path: "/conversations/{conversationId}/messages/{seq}", takesUser: true, sends: "application/json" },
  /** Delete one's own message */
  deleteMessage: { method: "DELETE", path: "/conversations/{conversationId}/messages/{seq}", takesUser: true },
  /** Say how far the caller has got and read */
  markConversation: { method: "PUT", path: "/conversations/{conversationId}/marker", takesUser: true, sends: "application/json" },
  /** Tell the others that the caller is typing */
  startTyping: { method: "PUT", path: "/conversations/{conversationId}/typing", takesUser: true },
  /** Tell them that the caller has stopped */
  stopTyping: { method: "DELETE", path: "/conversations/{conversationId}/typing", takesUser: true },
  /** Whether users are online */
  getPresence: { method: "GET", path: "/presence", query: ["id"], takesUser: true },
  /** Report a post or a user */
  report: { method: "POST", path: "/reports", takesUser: true, sends: "application/json" },
  /** The queue, with one item for each target */
  getQueue: { method: "GET", path: "/reports", query: ["limit", "cursor", "group", "state"], takesUser: true, items: "reports" },
  /** The reports of one item */
  getReports: { method: "GET", path: "/reports/{reportId}", query: ["limit", "cursor"], takesUser: true, items: "reports" },
  /** Close an item, or open it again */
  setReportState: { method: "PATCH", path: "/reports/{reportId}", takesUser: true, sends: "application/json" },
  /** Hide a post */
  hidePost: { method: "PUT", path: "/post/{postId}/hidden", takesUser: true, sends: "application/json" },
  /** Show a hidden post, or release a held one */
  showPost: { method: "DELETE", path: "/post/{postId}/hidden", takesUser: true, sends: "application/json" },
  /** Hide a post */
  hidePostByKey: { method: "PUT", path: "/users/{userId}/posts/{key}/hidden", takesUser: true, sends: "application/json" },
  /** Show a hidden post, or release a held one */
  showPostByKey: { method: "DELETE", path: "/users/{userId}/posts/{key}/hidden", takesUser: true, sends: "application/json" },
  /** Suspend a user */
  suspendUser: { method: "PUT", path: "/users/{userId}/suspended", takesUser: true, sends: "application/json" },
  /** Lift a suspension */
  restoreUser: { method: "DELETE", path: "/users/{userId}/suspended", takesUser: true, sends: "application/json" },
  /** Held, hidden or all posts */
  getModeratedPosts: { method: "GET", path: "/moderation/posts", query: ["limit", "cursor", "group", "state"], takesUser: true, items: "posts" },
  /** Suspended or erased users */
  getModeratedUsers: { method: "GET", path: "/moderation/users", query: ["limit", "cursor", "state"], takesUser: true, items: "users" },
  /** Who did what, when and why */
  getModerationLog: { method: "GET", path: "/moderation/log", query: ["limit", "cursor", "group", "about"], takesUser: true, items: "log" },
  /** The caller's muted words */
  getMutedWords: { method: "GET", path: "/muted-words", query: ["limit", "cursor"], takesUser: true, items: "muted_words" },
  /** Mute a word or a phrase */
  muteWords: { method: "PUT", path: "/muted-words/{words}", takesUser: true, sends: "application/json" },
  /** Unmute a word or a phrase */
  unmuteWords: { method: "DELETE", path: "/muted-words/{words}", takesUser: true },
  /** The caller's notifications, latest activity first */
  getNotifications: { method: "GET", path: "/notifications", query: ["limit", "cursor", "since", "types", "with"], takesUser: true, items: "notifications" },
  /** Send a notification of one of the app's own types */
  notify: { method: "POST", path: "/notifications", sends: "application/json" },
  /** How many notifications are unseen */
  getBadge: { method: "GET", path: "/notifications/count", takesUser: true },
  /** Mark all up to a page as seen */
  markSeen: { method: "PUT", path: "/notifications/seen", takesUser: true, sends: "application/json" },
  /** From whom the caller wants each type */
  getNotificationSettings: { method: "GET", path: "/notifications/settings", takesUser: true },
  /** Change that for some types */
  changeNotificationSettings: { method: "PATCH", path: "/notifications/settings", takesUser: true, sends: "application/json" },
  /** Mark one notification as read */
  markRead: { method: "PUT", path: "/notifications/{notificationId}/read", takesUser: true },
  /** All the users of a notification, latest first */
  getNotificationUsers: { method: "GET", path: "/notifications/{notificationId}/users", query: ["limit", "cursor", "with"], takesUser: true, items: "users" },
  /** Get no notifications from a post's thread */
  muteThread: { method: "PUT", path: "/post/{postId}/mute", takesUser: true },
  /** Get them again */
  unmuteThread: { method: "DELETE", path: "/post/{postId}/mute", takesUser: true },
  /** Get no notifications from a post's thread */
  muteThreadByKey: { method: "PUT", path: "/users/{userId}/posts/{key}/mute", takesUser: true },
  /** Get them again */
  unmuteThreadByKey: { method: "DELETE", path: "/users/{userId}/posts/{key}/mute", takesUser: true },
  /** Those who gave a post a reaction */
  getReactors: { method: "GET", path: "/post/{postId}/reactions/{kind}", query: ["limit", "cursor", "with"], takesUser: true, items: "users" },
  /** React to a post */
  react: { method: "PUT", path: "/post/{postId}/reactions/{kind}", takesUser: true },
  /** Take a reaction back */
  unreact: { method: "DELETE", path: "/post/{postId}/reactions/{kind}", takesUser: true },
  /** Those who gave a post a reaction */
  getReactorsByKey: { method: "GET", path: "/users/{userId}/posts/{key}/reactions/{kind}", query: ["limit", "cursor", "with"], takesUser: true, items: "users" },
  /** React to a post */
  reactByKey: { method: "PUT", path: "/users/{userId}/posts/{key}/reactions/{kind}", takesUser: true },
  /** Take a reaction back */
  unreactByKey: { method: "DELETE", path: "/users/{userId}/posts/{key}/reactions/{kind}", takesUser: true },
  /** Vote in a poll */
  vote: { method: "PUT", path: "/post/{postId}/vote", takesUser: true, sends: "application/json" },
  /** Vote in a poll */
  voteByKey: { method: "PUT", path: "/users/{userId}/posts/{key}/vote", takesUser: true, sends: "application/json" },
  /** A post with all that is above and below it */
  getThread: { method: "GET", path: "/post/{postId}/thread", query: ["limit", "cursor", "with"], takesUser: true, items: "posts" },
  /** A post with all that is above and below it */
  getThreadByKey: { method: "GET", path: "/users/{userId}/posts/{key}/thread", query: ["limit", "cursor", "with"], takesUser: true, items: "posts" },
  /** Take a reply out of one's thread */
  detachReply: { method: "DELETE", path: "/post/{postId}/replies/{replyId}", takesUser: true },
  /** Take a reply out of one's thread */
  detachReplyByKey: { method: "DELETE", path: "/users/{userId}/posts/{key}/replies/{replyId}", takesUser: true },
  /** The public posts that name a topic */
  getTopicPosts: { method: "GET", path: "/topics/{topic}/posts", query: ["limit", "cursor", "since", "exclude", "with", "order", "explain", "post"], takesUser: true, items: "posts" },
  /** The topics that the caller follows */
  getTopics: { method: "GET", path: "/topics", query: ["limit", "cursor"], takesUser: true, items: "topics" },
  /** Follow a topic */
  followTopic: { method: "PUT", path: "/topics/{topic}/follow", takesUser: true },
  /** Unfollow a topic */
  unfollowTopic: { method: "DELETE", path: "/topics/{topic}/follow", takesUser: true },
} as const;
