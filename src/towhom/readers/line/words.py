"""Recognise what LINE itself writes in each language: titles, placeholders and notices."""

import re

_TITLES = (
    r"Chat (?:history )?with (?P<person>.+)|Chat history in (?P<group>.+)",
    r"(?P<person>.+)とのトーク履歴|(?P<group>.+)のトーク履歴",
    r"[與与](?P<person>.+)的聊天[記记紀][錄录]|(?P<group>.+)的聊天[記记紀][錄录]",
    r"(?P<person>.+?) ?님과의 대화(?: 내용)?|(?P<group>.+?)의? 대화(?: 내용)?",
    r"ประวัติการ(?:แชท|สนทนา)(?:กับ ?(?P<person>.+)|ใน ?(?P<group>.+))",
    r"Riwayat (?:chat|obrolan) (?:dengan (?P<person>.+)|di (?P<group>.+))",
)
_KINDS = {
    word: f"[{kind}]"
    for kind, words in {
        "photo": "Photo Photos 写真 画像 照片 圖片 图片 사진 รูป ภาพ Foto",
        "sticker": "Sticker Stickers スタンプ 貼圖 贴图 스티커 สติกเกอร์ Stiker",
        "video": "Video Videos 動画 影片 视频 동영상 วิดีโอ",
        "audio": "Voicemessage ボイスメッセージ 語音訊息 语音消息 음성메시지 ข้อความเสียง",
        "file": "File ファイル 檔案 文件 파일 ไฟล์",
    }.items()
    for word in words.split()
}
_UNSENT = re.compile(
    r"(?:unsent a message|Message unsent|が?(?:メッセージの)?送信を取り消しました"
    r"|已收回訊息|撤回了?一?条?消息"
    r"|ยกเลิกข้อความ(?:แล้ว)?|메시지를 보내기 취소했습니다)[.。]?$"
)
_NOTICE = re.compile(
    r"(?:(?:joined|left) the (?:group|chat)|(?:invited|added) .{1,200} to the group"
    r"|removed .{1,200} from the group)\.$"
    r"|が.{0,200}(?:参加|招待|退出|退会|追加|削除|変更)しました。$|(?:加入|退出)(?:群組|聊天)。?$"
)


def title_in(line: str) -> tuple[str, bool] | None:
    """Return a chat's title, and whether it is with one person."""
    for title in _TITLES:
        if found := re.fullmatch(rf"(?:\[LINE\] ?)?(?:{title})", line[:300].strip()):
            return (found["person"] or found["group"]).strip(' "“”「」'), bool(found["person"])
    return None


def with_placeholder(text: str, is_bracketed: bool) -> str:
    """Put `[photo]` and the like for an attachment, which only a phone writes in brackets."""
    if len(text) > 20 or is_bracketed != text.startswith("["):
        return text
    return _KINDS.get(text.strip("[]").replace(" ", ""), text)


def who_unsent(text: str) -> str | None:
    """Return who took a message back, if this is the notice of that."""
    found = _UNSENT.search(text) if len(text) < 100 else None
    return found and (text[: found.start()].strip() or "LINE")


def is_notice(text: str) -> bool:
    return len(text) < 300 and "\n" not in text and bool(_NOTICE.search(text))
