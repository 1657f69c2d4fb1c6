"""Words beside a name that show how it is meant.

Punctuation and `@` decide in any language. These lists only settle what punctuation leaves open;
where none of them applies, the reply model weighs the name with everything else.
"""


def word_set(*groups: str) -> frozenset[str]:
    return frozenset(word for group in groups for word in group.split())


ROOM = word_set("here channel everyone everybody all room")
"""After `@`, these call the whole room."""

HAILS = word_set(
    "hi hey hello hiya heya howdy yo oi dear morning evening afternoon welcome bye goodbye",
    "goodnight night thanks thank thx thanx thnx ty tnx cheers sorry congrats congratulations ping",
    "hallo moin servus danke tschüss hoi bedankt dank doei salut bonjour bonsoir coucou merci",
    "hola oye gracias adiós olá obrigado obrigada valeu ciao grazie buongiorno hej hei tack takk",
    "cześć siema dzięki dziękuję ahoj díky ďakujem merhaba selam teşekkürler",
    "привет здравствуй здравствуйте спасибо привіт дякую مرحبا شكرا يا שלום תודה नमस्ते धन्यवाद",
)
"""Before a name, these call that person: "thanks Ana that worked"."""

ALSO_VERBS_OR_NOUNS = word_set("thank ping welcome dear morning evening afternoon night")
"""These hail only at the start of a clause: not in "you should thank Ana"."""

ANNOTATIONS = word_set(
    "override param return returns throws property media import types test deprecated echo",
    "staticmethod classmethod dataclass component input output autowired bean",
)
"""After `@` these are code, unless someone has that name."""

INTERJECTIONS = word_set(
    "yes yeah yep yup yea no nope nah ok okay k sure right well oh ah hm hmm lol haha wow cool",
    "nice great good true agreed exactly indeed please pls np so see look listen wait btw also",
    "ja nein nee oui non sí si sim não tak nie áno да нет ладно",
)
"""Before a name that is followed by punctuation, these call that person: "yes Ana, it is"."""

CLOSERS = word_set(
    "you u ya yourself now then again too though tho anyway already yet today tomorrow tonight",
    "later soon here there lot much done mate job work idea point question luck worries problem",
    "please think agree dir dich je jou toi vous ti ci",
)
"""A name cannot be the object of these, so a last name after one is called: "and you Ana?"."""

TAKE_OBJECT = word_set(
    "about after and ask asked asking as at before by call called cc for from had has have is",
    "like meet met of on or saw seen tell than to told was where with without a an the i'm am",
    "mit von bei für über und van voor aan avec pour de chez et con para por com z od do dla",
    "с от для про у и",
)
"""A name after one of these is spoken about."""

ASKS = word_set(
    "you your you're u ur i i'm i've i'd im we please pls what what's why how where when which",
    "try do don't yes no yeah ok okay thanks thx hi hello hey sorry it it's that's",
    "du kannst bitte jij kun tu peux vous puedes você czy ty ты вы пожалуйста",
    "你 您 请 請 帮 幫 麻 能 可 给 給 告 我",
)
"""After a name that opens a message, these show that it is called: "Ana what time is it"."""

AUXILIARIES = word_set("can could would will did have should is was are has does were")
"""After a name these tell of that person, unless the subject follows: "Ana can you"."""

SUBJECTS = word_set("you u ya i we it there that this your")

TELLS = word_set(
    "said says told tells wrote writes got gets had knows knew thinks thought wants needs likes",
    "seems went goes made makes left sent took gave came broke found ran won lost meant means",
    "uses owns runs works who",
    "isn't wasn't hasn't doesn't didn't won't can't might may must",
    "hat ist sagt sagte war heeft zei est dit es dijo tiene está é disse ha",
    "jest ma mówi powiedział powiedziała сказал сказала говорит был была",
    "的 说 說 是 在 和 跟 也 已 最 昨 刚 剛 の が を に と も へ は っ 이 가 은 는 을 를 의",
)
"""After a name, these show that it is spoken about: "Ana said so"."""

ADVERBS = ("also", "always", "never", "just", "already", "still", "usually", "probably", "really")
"""These are looked past: "Ana just left" tells of her, and "Ana just reboot" does not."""

JOINERS = ("and", "und", "en", "et", "y", "e", "i", "и", "oraz", "和", "と")
"""These join the names of a list."""

HONORIFICS = ("さん", "くん", "ちゃん", "さま", "様", "君", "先生", "老师", "님", "씨", "야", "아")
"""These are part of the name that they follow."""

HAILING_PHRASES = (
    "thank you",
    "welcome back",
    *word_set("你好 您好 谢谢 謝謝 请问 請問 ありがとう こんにちは おはよう ねえ"),
)
"""Hails that are more than one token."""

REFERS_BACK = word_set("that this it those these them above instead too also again same")
"""Among a message's first words, these point to something that was said."""

ORDINARY = (
    HAILS
    | INTERJECTIONS
    | CLOSERS
    | TAKE_OBJECT
    | ASKS
    | AUXILIARIES
    | SUBJECTS
    | TELLS
    | ROOM
    | frozenset(ADVERBS)
    | word_set(
        "but not now man dude guys folks team anyone someone actually basically however first",
        "note error warning edit update example question answer tip hint todo info fyi status",
        "help test new one two damn fine maybe sweet alright mr mrs ms dr prof sir http https",
        "mark bill pat rob sue grant hope chase drew",
    )
)
"""Words too common to be taken for the start of a name, or for a name without punctuation."""
