"""The words that class lists use for their headings, and for rows that are not people."""

import re
import unicodedata


def key(text: str) -> str:
    """Give a heading without its case, accents, spaces and punctuation."""
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", text).casefold()) or text


def _keys(*lines: str) -> tuple[str, ...]:
    return tuple(key(word) for line in lines for word in line.split(", "))


# Best first. Add new ones at the end, so that a class list keeps the labels that it had.
LABELS = _keys(
    "Label, Student number, Student no, Student ID, ID number, ID, Student",
    "Username, Email, Email address, Name, Full name, Student name",
    "SIS User ID, OrgDefinedId, Matriculation number, Candidate number, Roll number, Roll no",
    "Matrikelnummer, Matrikelnr, Matr.-Nr., ID-Nummer, Studentnummer, Studentennummer",
    "Matricule, Numéro étudiant, Numéro d'étudiant, N° étudiant, Numéro d'identification",
    "Matrícula, Matricola, Número de ID, Número de identificação, Codice identificativo",
    "Numer indeksu, Nr albumu, Opiskelijanumero, 学籍番号, 学号, 學號, 학번",
    "NetID, User ID, SIS Login ID, Login ID, Login, Benutzername, Anmeldename, Gebruikersnaam",
    "Identifiant, Nom d'utilisateur, Nombre de usuario, Nome utente",
    "Student email, Mail, E-Mail-Adresse, E-mailadres, E-post, E-postadress, Adres e-mail",
    "Courriel, Adresse de courriel, Adresse e-mail, Correo, Correo electrónico",
    "Dirección de correo, Indirizzo email, Endereço de email, メールアドレス",
    "Vollständiger Name, Nom complet, Nombre completo, Nome completo, 氏名, 姓名, ФИО",
)
GIVEN_NAMES = _keys(
    "First name, Given name, Forename, Vorname, Prénom, Nombre, Nome, Voornaam, Förnamn, Imię"
)
FAMILY_NAMES = _keys(
    "Last name, Family name, Surname, Nachname, Familienname, Nom, Nom de famille",
    "Apellido, Apellidos, Cognome, Sobrenome, Achternaam, Efternamn, Nazwisko",
)
PERSONAL = frozenset(LABELS + GIVEN_NAMES + FAMILY_NAMES)
GROUPS = _keys(
    "Group, Groups, Group name, Team, Teams, Team name, Gruppe, Gruppen, Groupe, Groupes, Équipe",
    "Grupo, Grupos, Equipo, Gruppo, Gruppi, Groep, Groepen",
)
# Every school has its own "Andrew ID" or "Campus login".
HEADING_ENDING = re.compile(r"[a-z]ID$|(?i:[ _-](id|number|login|(user)?name|e-?mail|address)$)")

# What a gradebook's own rows have in place of a name. Nobody has such a name.
GRADEBOOK_CAPTIONS = _keys(
    "Points Possible, Manual Posting, Class average, Overall average",
    "Mögliche Punkte, Points possibles, Puntos posibles",
)
# Somebody may have one of these as a name, so the rest of the row has to agree.
TOTALS = _keys(
    "Total, Totals, Grand total, Subtotal, Total students, Summe, Gesamt, Gesamtergebnis",
    "Total général, Total general, Totale, Totaal, 合計",
)
OTHER_CAPTIONS = _keys("Average, Count, Date, Points, Muted, Mittelwert, Moyenne, Promedio")

CANVAS_HEADINGS = _keys("SIS User ID, SIS Login ID, Section")
CANVAS_TEST_STUDENTS = ("Student, Test", "Test Student")
BLACKBOARD_PREVIEW_SUFFIX = "_previewuser"
