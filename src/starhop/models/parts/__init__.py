"""Operations and layers that several networks share."""
