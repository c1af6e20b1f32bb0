"""Words that mark what stands around an article, in the web's commonest languages.

The model learns from English pages how much each kind of cue means. These lists carry that over to other languages.
They were written by a model, from its own knowledge of the languages.
"""

import re

_WORDS = {
    "consent": """cookie cookies consent privacy gdpr datenschutz datenschutzerklärung datenschutzhinweise
        einwilligung zustimmen akzeptieren dsgvo einverstanden confidentialité consentement rgpd privacidad
        consentimiento consenso privacidade privacybeleid toestemming prywatności ciasteczek ciasteczka
        конфиденциальности куки çerez çerezler プライバシー クッキー 隐私 隱私 개인정보처리방침""",
    "sharing": """share tweet facebook twitter pinterest whatsapp linkedin instagram print follow teilen
        twittern drucken weiterempfehlen folgen gefällt versenden partager partagez imprimer suivez compartir
        comparte imprimir síguenos condividi stampa seguici compartilhar compartilhe delen udostępnij podziel
        drukuj поделиться поделитесь paylaş シェア ツイート 分享 공유하기
        شارك""",
    "teaser": """related recommended popular trending latest previous next also more ähnliche verwandte weitere
        mehr weiterlesen interessieren vorheriger nächster neueste meistgelesen beliebte empfehlungen lesen
        lesetipp aussi similaires connexes précédent suivant lire relacionados relacionadas también anterior
        siguiente leer interesar correlati leggi precedente successivo leia também gerelateerde lees podobne czytaj
        zobacz poprzedni następny похожие читайте читать также ilgili
        関連 おすすめ 続きを読む 相关 相關 推荐 上一篇 下一篇 관련
        صلة اقرأ""",
    "subscription": """subscribe newsletter subscription signup login register inbox donate abonnieren abo
        anmelden registrieren einloggen spenden abonnement abonnez abonner inscrivez connectez suscríbete
        suscribirse boletín regístrate iscriviti abbonati accedi assine inscreva nieuwsbrief abonneer inloggen
        zaloguj subskrybuj подписаться подписывайтесь подпишитесь abone 購読 ログイン 订阅 訂閱 登录 구독""",
    "remarks": """comment comments reply replies kommentar kommentare kommentieren antworten antwort
        commentaire commentaires répondre comentario comentarios responder commento commenti rispondi
        comentário comentários reactie reacties komentarz komentarze odpowiedz комментарий комментарии
        комментариев ответить yorum yorumlar コメント 评论 評論 댓글
        التعليقات تعليقات""",
    "advertising": """advertisement sponsored affiliate ad ads anzeige werbung gesponsert publicité sponsorisé
        publicidad patrocinado pubblicità publicidade advertentie reklama реклама reklam 広告 广告 廣告 광고""",
    "byline": """author posted published updated written editor autor autorin veröffentlicht aktualisiert
        geschrieben verfasst redakteur redakteurin auteur publié rédigé autora publicado actualizado autore
        pubblicato atualizado geplaatst gepubliceerd opublikowano автор опубликовано yazar
        著者 投稿日 作者 编辑 发布 기자""",
    "filing": """tags tagged category categories filed topics schlagwörter schlagworte stichworte
        verschlagwortet kategorie kategorien themen abgelegt catégorie catégories étiquettes etiquetas categoría
        categorías categoria categorie tagi kategoria теги метки рубрика etiketler
        タグ カテゴリー 标签 標籤 分类 태그""",
    "rights": """copyright reserved credit photo getty imprint terms impressum vorbehalten foto fotos bildquelle
        agb nutzungsbedingungen réservés crédit légales reservados riservati voorbehouden zastrzeżone fot
        защищены фото saklıdır 版权 版權 無断転載 무단""",
}

CUES = tuple(_WORDS)
_CUE_OF = {word: at for at, words in enumerate(_WORDS.values()) for word in words.split()}
# These scripts have no spaces to find a word by.
_UNSPACED = re.compile("|".join(word for word in _CUE_OF if word[0] > "\u2e7f"))

# A page's classes are mostly in English, whatever its language. These are the usual exceptions.
ENGLISH_NAMES = {
    name: english
    for english, names in {
        "nav": "navi hauptnavigation navegacion navigazione", "menu": "menue hauptmenue", "header": "kopf kopfzeile",
        "footer": "fuss fusszeile pied rodape stopka", "sidebar": "seitenleiste marginalie randspalte",
        "content": "inhalt contenu contenido contenuto conteudo inhoud tresc", "article": "artikel articulo articolo",
        "ad": "werbung anzeige publicite publicidad reklama", "share": "teilen partage partager compartir condividi",
        "comments": "kommentar kommentare commentaire commentaires comentario comentarios commenti komentarze reacties",
        "author": "autor autoren auteur autore", "related": "verwandte aehnliche relacionados relacionadas correlati",
    }.items()
    for name in names.split()
}  # fmt: skip


def cues_in(words: list[str], text: str) -> list[int]:
    """Return each cue's place in `CUES`, as often as it occurs. `words` are those of `text`, in lower case."""
    found = [_CUE_OF[word] for word in words if word in _CUE_OF]
    if not text.isascii():
        found += [_CUE_OF[word] for word in _UNSPACED.findall(text)]
    return found
