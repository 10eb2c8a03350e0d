import { type Attachment, upload } from "feedd";
import { useLive } from "feedd/react";
import { useState } from "react";

interface Pick {
  blob: File;
  path: string;
  sent: number;
  file?: string;
  failure?: string;
}

/** Uploads begin as files are chosen. Trying one again sends only what is missing. */
export function useAttachments() {
  const { feedd } = useLive();
  const [picks, setPicks] = useState<Pick[]>([]);

  function send({ blob, path }: Pick) {
    const change = (fields: Partial<Pick>) =>
      setPicks((all) => all.map((each) => (each.path === path ? { ...each, ...fields } : each)));
    change({ failure: undefined });
    upload(feedd, blob, { path, onProgress: (sent) => change({ sent }) }).then(
      ({ id }) => change({ file: id }),
      (error) => change({ failure: error.message }),
    );
  }

  function choose(blobs: File[]) {
    const added = blobs.map((blob) => ({ blob, path: `uploads/${crypto.randomUUID()}`, sent: 0 }));
    setPicks([...picks, ...added]);
    added.forEach(send);
  }

  return {
    attachments: picks.map(({ file = "", blob }) => ({ file, alt: blob.name })),
    isReady: picks.every(({ file }) => file),
    clear: () => setPicks([]),
    button: (
      <label className="attach">
        Attach
        <input
          type="file"
          aria-label="Attach"
          multiple
          onChange={({ target }) => {
            choose([...(target.files ?? [])]);
            target.value = "";
          }}
        />
      </label>
    ),
    list: picks.map((pick) => (
      <p key={pick.path} className="upload">
        <span>{pick.blob.name}</span>
        {pick.file ? "Uploaded" : <progress value={pick.sent} max={pick.blob.size} />}
        {pick.failure && (
          <button type="button" title={pick.failure} onClick={() => send(pick)}>
            Resume
          </button>
        )}
        <button type="button" onClick={() => setPicks(picks.filter((each) => each !== pick))}>
          Remove
        </button>
      </p>
    )),
  };
}

export function Attachments({ list = [] }: { list?: Attachment[] }) {
  const { feedd } = useLive();
  return [...list.entries()].map(([n, { url = "", thumbnail_url, alt, width, height, size }]) => (
    <a key={n} className="attachment" href={feedd.urlOf(url)} target="_blank" rel="noreferrer">
      {thumbnail_url ? (
        <img src={feedd.urlOf(thumbnail_url)} alt={alt} width={width} height={height} />
      ) : (
        `${alt ?? "File"} (${Math.ceil(size / 1024)} KB)`
      )}
    </a>
  ));
}
