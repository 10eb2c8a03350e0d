// What the console's pages share: the key, requests with it, and the showing of their failures.

export const $ = (selector) => document.querySelector(selector);

export async function ask(path, body, method = body ? "POST" : "GET") {
  const response = await fetch(`console/${path}`, {
    method,
    headers: {Authorization: `Bearer ${sessionStorage.getItem("key")}`},
    body: body && JSON.stringify(body),
    cache: "no-store",
  });
  const answer = response.status === 204 ? null : await response.json();
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

/** Runs `work`, and shows its failure, or none, in the part of the page that it is for. */
export async function attempt(part, work) {
  const problem = $(`${part} > .problem`);
  try {
    await work();
    problem.textContent = "";
  } catch (error) {
    if (problem.textContent !== error.message) problem.textContent = error.message;
  }
}

export function onSubmit(form, part, work) {
  let busy = false;
  $(form).addEventListener("submit", async (event) => {
    event.preventDefault();
    if (busy) return;
    busy = true;
    await attempt(part, work);
    busy = false;
  });
}

/** Shows the page and calls `start` once there is a key that may read `probe`. */
export function signIn(probe, start) {
  async function open() {
    await ask(probe).catch((error) => {
      sessionStorage.removeItem("key");
      $("#sign-in").hidden = false;
      throw error;
    });
    $("#sign-in").hidden = true;
    $("main").hidden = $("#sign-out").hidden = false;
    start();
  }
  onSubmit("#sign-in", "#sign-in", () => {
    sessionStorage.setItem("key", $("#key").value.trim());
    return open();
  });
  $("#sign-out").addEventListener("click", () => {
    sessionStorage.removeItem("key");
    location.reload();
  });
  if (sessionStorage.getItem("key")) {
    attempt("#sign-in", open);
  } else {
    $("#sign-in").hidden = false;
    $("#key").focus();
  }
}
