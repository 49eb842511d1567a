-- Counts the ways to place the queens. `placed` holds the column of each, by row.
local function safe(placed, row, column)
  for earlier = row - 1, 1, -1 do
    local other, distance = placed[earlier], row - earlier
    if other == column or other == column + distance or other == column - distance then return false end
  end
  return true
end
local function rows(size, row, placed)
  if row > size then return 1 end
  local total = 0
  for column = 1, size do
    if safe(placed, row, column) then
      placed[row] = column
      total = total + rows(size, row + 1, placed)
    end
  end
  return total
end
print(rows(12, 1, {}))
