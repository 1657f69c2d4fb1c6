// A Telegram bot that answers what is meant for it, with or without a mention. It needs no packages.
// Turn off its privacy mode with @BotFather, add it to a group, start `towhom serve`, then:
//
//     TELEGRAM_TOKEN=... node examples/node_bot.mjs

const { TELEGRAM_TOKEN, TELEGRAM_URL = "https://api.telegram.org" } = process.env;
const { TOWHOM_TOKEN, TOWHOM_URL = "http://127.0.0.1:8000" } = process.env;
const EVENTS = ["new_chat_members", "left_chat_member", "pinned_message", "forum_topic_created"];

// Call your language model here. `context` is the thread and the latest messages, as `speaker: text` lines.
async function answer(context) {
  return `I read:\n${context}`;
}

async function request(method, url, body, token) {
  const headers = { "Content-Type": "application/json" };
  if (token) headers.Authorization = `Bearer ${token}`;
  const response = await fetch(url, { method, headers, body: JSON.stringify(body) });
  const data = await response.json();
  if (!response.ok) throw new Error(`${response.status}: ${data.error ?? data.description}`);
  return data;
}

const telegram = async (method, body = {}) =>
  (await request("POST", `${TELEGRAM_URL}/bot${TELEGRAM_TOKEN}/${method}`, body)).result;

function towhom(method, { chat, is_topic_message, message_thread_id }, path, body) {
  const room = is_topic_message ? `${chat.id}:${message_thread_id}` : chat.id; // a room a topic
  return request(method, `${TOWHOM_URL}/v1/rooms/${room}/messages${path}`, body, TOWHOM_TOKEN);
}

const textOf = (message) => message.text ?? message.caption ?? "";
const onEdit = (edit) => towhom("PATCH", edit, `/${edit.message_id}`, { text: textOf(edit) });

async function onMessage(message) {
  const from = message.sender_chat ?? message.from; // an anonymous admin speaks as the group
  const quoted = message.reply_to_message; // in a topic, its opening notice stands for "no reply"
  const parent = quoted?.forum_topic_created ? null : quoted;
  const entities = message.entities ?? message.caption_entities ?? [];
  const row = await towhom("POST", message, "?context=2000&recent=20", {
    me: [me.first_name, me.username, String(me.id)],
    id: message.message_id,
    speaker: from.first_name ?? from.title,
    speaker_id: from.id,
    text: textOf(message), // an @username is found in here
    time: message.date,
    kind: EVENTS.some((key) => key in message) ? "event" : "message",
    bot: from.is_bot,
    direct: message.chat.type === "private",
    reply_to: parent?.message_id,
    reply_to_speaker_id: (parent?.sender_chat ?? parent?.from)?.id,
    mentions: entities.filter(({ type }) => type === "text_mention").map(({ user }) => user.id),
  });
  if (row.for_me !== "yes" || row.repeat) return;
  const sent = await telegram("sendMessage", {
    chat_id: message.chat.id,
    text: (await answer(row.context)).slice(0, 4096), // Telegram's limit
    reply_parameters: { message_id: message.message_id },
  });
  await onMessage(sent); // a bot gets no update for its own messages, but the room needs them
}

const me = await telegram("getMe");
const poll = { offset: 0, timeout: 30, allowed_updates: ["message", "edited_message"] };
const report = (error) => console.error(error.message);
const pause = (error) => new Promise((resume) => (report(error), setTimeout(resume, 5000, [])));
while (true) {
  for (const update of await telegram("getUpdates", poll).catch(pause)) {
    poll.offset = update.update_id + 1;
    if (update.message) await onMessage(update.message).catch(report);
    if (update.edited_message) await onEdit(update.edited_message).catch(report);
  }
}
