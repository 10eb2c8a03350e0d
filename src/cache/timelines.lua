-- The scripts behind timelines.c. The layout of a timeline is in feed/timeline.h.
--
-- Ids stay 8-byte strings, since a Lua number holds only 53 bits.

-- name: open
-- KEYS: the timeline and, except on a cluster, the log of openings that feed/dormant.h describes.
-- ARGV: the cache generation, a new build id, milliseconds until it is idle, the user.
-- Returns the timeline, which it starts anew unless it has the present generation, and whether the
-- caller is to build it. While a timeline is being built, its `built` field is when that began; a
-- build that has taken over a second is handed to the next caller as well.
local BUILDING = '\255\255\255\255\255\255\255\255'
local LOG_SIZE_MAX = 1048576
local generation = ARGV[1]
local time = redis.call('TIME')
local now_ms = time[1] * 1000 + math.floor(time[2] / 1000)

local timeline = redis.pcall('GET', KEYS[1])
if type(timeline) ~= 'string' or #timeline < 96 or #timeline % 8 ~= 0
    or string.sub(timeline, 1, 16) ~= generation or string.byte(timeline, 41) < 128 then
    if KEYS[2] then -- first, so that no failure leaves a timeline that the log lacks
        local opening = ARGV[4] .. ARGV[2]
        local size = redis.pcall('APPEND', KEYS[2], opening)
        if type(size) ~= 'number' or size == 16 or size % 16 ~= 0 or size > LOG_SIZE_MAX then
            redis.call('SET', KEYS[2], opening, 'PX', ARGV[3])
        end
    end
    timeline = generation .. ARGV[2] .. BUILDING .. struct.pack('>I8', now_ms)
        .. '\128' .. string.rep('\0', 55)
    redis.call('SET', KEYS[1], timeline, 'PX', ARGV[3])
    return {timeline, 1}
end
if string.sub(timeline, 25, 32) == BUILDING
    and math.abs(now_ms - struct.unpack('>I8', timeline, 33)) > 1000 then
    redis.call('SETRANGE', KEYS[1], 32, struct.pack('>I8', now_ms))
    return {timeline, 1}
end
return {timeline, 0}

-- name: finish
-- KEYS: the timeline. ARGV: its build id, its floor and built, and its ids.
-- Keeps what was delivered during the build. Does nothing if the key is no longer that build's.
local timeline = redis.call('GET', KEYS[1])
if timeline and string.sub(timeline, 17, 32) == ARGV[1] .. '\255\255\255\255\255\255\255\255' then
    redis.call('SET', KEYS[1], string.sub(timeline, 1, 24) .. ARGV[2] .. string.sub(timeline, 41, 96)
        .. ARGV[3] .. string.sub(timeline, 97), 'KEEPTTL')
end

-- name: journal
-- KEYS: the timeline. ARGV: a change of its reader's state.
-- Creates no timeline, and deletes one that cannot take the change.
local journal = redis.pcall('GETRANGE', KEYS[1], 40, 79)
if journal == '' then
    return
end
if type(journal) == 'string' and #journal == 40 then
    local high, low = struct.unpack('>I4I4', journal)
    journal = struct.pack('>I4I4', high, low + 1) .. ARGV[1] .. string.sub(journal, 9)
    if low < 0xffffffff and type(redis.pcall('SETRANGE', KEYS[1], 40, journal)) == 'number' then
        return
    end
end
redis.call('DEL', KEYS[1])

-- name: append
-- KEYS: timelines, in runs that get the same ids. ARGV: the size in bytes above which to trim, the
-- last byte that a trim drops as counted from the end, a byte for each run with the place of its
-- last key from 0, and then the ids of each run.
-- Creates no timeline, and deletes one that cannot take its ids. Returns the places, from 1, of the
-- keys that do not exist now, or nil for all.
local limit = tonumber(ARGV[1])

-- Drops the earliest arrivals, and raises the floor to the highest of them. Lua hashes every byte
-- of every string, so the ids that stay pass through it only once.
local function trim(key)
    local dropped = redis.call('GETRANGE', key, '0', ARGV[2])
    if string.byte(dropped, 25) == 255 then
        return redis.call('DEL', key) -- it is being built, and has nowhere to note a floor
    end
    -- Read as doubles, ids keep their order and their bits, and one call compares many. No real id
    -- is as high as the patterns of NaN.
    local floor = struct.unpack('>d', dropped, 25)
    for at = 97, #dropped, 8 * 1000 do
        local count = math.min((#dropped - at + 1) / 8, 1000)
        local ids = {struct.unpack('>' .. string.rep('d', count), dropped, at)}
        floor = math.max(floor, unpack(ids, 1, count))
    end
    -- A string that lacks room gets twice its size, so the first half makes room up to the limit.
    local half = #dropped + math.max(math.floor(limit / 2) - 96, 1)
    local early = redis.call('GETRANGE', key, #dropped, half - 1)
    local late = redis.call('GETRANGE', key, half, '-1')
    redis.call('SET', key, string.sub(dropped, 1, 24) .. struct.pack('>d', floor)
        .. string.sub(dropped, 33, 96), 'KEEPTTL')
    redis.call('APPEND', key, early)
    redis.call('APPEND', key, late)
end

-- Where most of a sample exist, it is cheaper to append to the rest unasked, and to undo a mistake.
local sample = math.min(#KEYS, 16)
local found = redis.call('EXISTS', unpack(KEYS, 1, sample))
if found == 0 and (sample == #KEYS or redis.call('EXISTS', unpack(KEYS, sample + 1)) == 0) then
    return nil
end
local call, try, type_of, keys = redis.call, redis.pcall, type, KEYS
local is_likely, first, missing = found >= sample * 0.75, 1, {}
local ends, argv = {string.byte(ARGV[3], 1, -1)}, ARGV
for run = 1, #ends do
    local last, ids = ends[run] + 1, argv[run + 3]
    for at = first, last do
        local key = keys[at]
        local size = (is_likely or call('EXISTS', key) == 1) and try('APPEND', key, ids)
        if type_of(size) ~= 'number' or size == #ids then
            missing[#missing + 1] = at
            if size then
                call('DEL', key)
            end
        elseif size > limit then
            trim(key)
        end
    end
    first = last + 1
end
return missing
