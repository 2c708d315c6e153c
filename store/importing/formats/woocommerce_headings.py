"""WooCommerce exports in its site's language, but only the headings: the values stay English."""

import re

from store.importing.table.headings import Heading

# German, Spanish, French, Italian and Dutch, as WooCommerce has spelled them. # is a number.
_TRANSLATIONS = {
    "Type": "Typ|Tipo",
    "SKU": "Artikelnummer|UGS|COD",
    "GTIN, UPC, EAN, or ISBN": "GTIN UPC EAN oder ISBN|GTIN UPC EAN o ISBN|GTIN UPC EAN ou ISBN"
    "|GTIN UPC EAN of ISBN",
    "Name": "Nombre|Nom|Nome|Naam",
    "Published": "Veröffentlicht|Publicado|Publié|Pubblicato|Gepubliceerd",
    "Is featured": "Ist hervorgehoben|Está destacado|Mis en avant|In primo piano|Uitgelicht",
    "Visibility in catalog": "Sichtbarkeit im Katalog|Visibilidad en el catálogo"
    "|Visibilité dans le catalogue|Visibilità nel catalogo|Zichtbaarheid in catalogus",
    "Short description": "Kurzbeschreibung|Descripción corta|Description courte|Breve descrizione"
    "|Korte omschrijving",
    "Description": "Beschreibung|Descripción|Descrizione|Beschrijving",
    "Date sale price starts": "Datum an dem Angebotspreis beginnt|Date de début de promo"
    "|Día en que empieza el precio rebajado|Data di partenza del prezzo in saldo"
    "|Startdatum actieprijs",
    "Date sale price ends": "Datum an dem Angebotspreis endet|Date de fin de promo"
    "|Día en que termina el precio rebajado|Data in cui termina l'offerta|Einddatum actieprijs",
    "Tax status": "Steuerstatus|Estado del impuesto|État de la TVA|Stato delle imposte|Btw status",
    "Tax class": "Steuerklasse|Clase de impuesto|Classe TVA|Classe de TVA|Aliquota di imposta"
    "|Belastingklasse",
    "In stock": "Vorrätig|En inventario|Existencias|En stock|Op voorraad",
    "Stock": "Lager|Bestand|Inventario|Magazzino|Voorraad",
    "Low stock amount": "Geringe Lagermenge|Cantidad de bajo inventario|Montant de stock faible"
    "|Quantità in magazzino bassa|Lage voorraad",
    "Backorders allowed": "Lieferrückstande erlaubt|Lieferrückstände erlaubt"
    "|Permitir reservas de productos agotados|Autoriser les commandes de produits en rupture"
    "|Abilita gli ordini arretrati|Nabestellingen toestaan",
    "Sold individually": "Nur einzeln verkaufen|Vendido individualmente|Vendre individuellement"
    "|Venduto singolarmente|Wordt individueel verkocht",
    "Weight": "Gewicht|Peso|Poids",
    "Length": "Länge|Longitud|Longueur|Lunghezza|Lengte",
    "Width": "Breite|Anchura|Ancho|Largeur|Larghezza|Breedte",
    "Height": "Höhe|Altura|Hauteur|Altezza|Hoogte",
    "Allow customer reviews": "Kundenbewertungen erlauben|Kundenrezensionen erlauben"
    "|Permitir valoraciones de clientes|Autoriser les avis clients|Permetti le recensioni clienti"
    "|Klantbeoordelingen toestaan",
    "Purchase note": "Hinweis zum Kauf|Nota de compra|Note de l'achat|Note de commande"
    "|Nota di acquisto|Aankoopnotitie",
    "Sale price": "Angebotspreis|Precio rebajado|Tarif promo|Prezzo in offerta|Actieprijs",
    "Regular price": "Regulärer Preis|Precio normal|Tarif régulier|Prezzo di listino"
    "|Reguliere prijs",
    "Categories": "Kategorien|Categorías|Catégories|Categorie|Categorieën",
    "Tags": "Schlagwörter|Etiquetas|Étiquettes|Tag",
    "Brands": "Marken|Marcas|Marques|Marchi|Merken",
    "Shipping class": "Versandklasse|Clase de envío|Classe de livraison|Classe d'expédition"
    "|Classe di spedizione|Verzendklasse",
    "Images": "Bilder|Imágenes|Immagine|Immagini|Afbeeldingen",
    "Download limit": "Límite de descargas|Limite de téléchargement|Limite di download"
    "|Downloadlimiet",
    "Download expiry days": "Ablauftage des Downloads|Días de caducidad de la descarga"
    "|Jours d'expiration du téléchargement|Scarica i giorni di scadenza|Dagen vervaltijd download",
    "Parent": "Übergeordnetes Produkt|Superior|Genitore|Hoofd",
    "Grouped products": "Gruppierte Produkte|Productos agrupados|Groupes de produits"
    "|Prodotti raggruppati|Gegroepeerde producten",
    "Upsells": "Zusatzverkäufe|Ventas dirigidas|Produits suggérés|Up-sell",
    "Cross-sells": "Ventas cruzadas|Ventes croisées|Cross-sell",
    "External URL": "Externe URL|URL externa|URL externe|URL esterna",
    "Button text": "Texto del botón|Libellé du bouton|Testo del pulsante|Knop tekst",
    "Position": "Posición|Posizione|Positie",
    "Attribute # name": "Attribut # Name|Nombre del atributo #|Nom de l'attribut #"
    "|Attributo # nome|Naam eigenschap #",
    "Attribute # value": "Attribut # Wert|Valor del atributo #|Valeur de l'attribut #"
    "|Attributo # valuta|Attributo # valore|Waarde eigenschap #",
    "Attribute # visible": "Attribut # Sichtbar|Atributo visible #|Attribut # visible"
    "|Attributo # visibile|Zichtbare eigenschap #",
    "Attribute # global": "Attribut # Global|Atributo global #|Attributo # globale"
    "|Globale eigenschap #",
    "Attribute # default": "Attribut # Standard|Atributo por defecto #|Attribut # par défaut"
    "|Attributo # predefinito|Standaardeigenschap #",
    "Download # name": "Nombre de la descarga #|Nom de téléchargement #|Nome # download"
    "|Naam download #",
    "Download # URL": "URL de la descarga #|URL de téléchargement #|URL download #",
}
_NUMBER = re.compile(r"\d+")


def _key(heading: str) -> str:
    return Heading.parse(heading.replace("#", "0")).key


_ENGLISH = {
    _key(heading): _key(english)
    for english, headings in _TRANSLATIONS.items()
    for heading in headings.split("|")
}


def in_english(key: str) -> str:
    english, number = _ENGLISH.get(_NUMBER.sub("0", key)), _NUMBER.search(key)
    if english:
        return english.replace("0", number[0]) if number else english
    return re.sub("^méta", "meta", key)
